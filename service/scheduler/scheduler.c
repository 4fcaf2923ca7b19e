/* A round places whatever can be placed. Only when nothing can does it turn to the cycle: ending reservations, then
 * evicting, then reserving. Nearly any change can matter to those, so the cycle starts over after each change, but
 * no sooner than keeps it to a fifth of the time. On a small cluster that is at once. */
#include "service/scheduler/scheduler.h"

#include "service/model/record/record.h"
#include "service/scheduler/observe.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/placement/place.h"
#include "service/scheduler/preemption/preempt.h"
#include "service/scheduler/reservation/expire.h"
#include "service/scheduler/reservation/reserve.h"
#include "service/scheduler/state.h"

enum { WORK_PER_MS = 100000, ROUND_WORK = 2 * WORK_PER_MS, CYCLE_REST_FACTOR = 4 };

struct scheduler *scheduler_create(struct model *model, const struct search_workers *workers)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->model = model;
    scheduler->workers = workers ? *workers : (struct search_workers){0};
    scheduler->scorer = scorer_create();
    scheduler->set_aside = g_ptr_array_new();
    scheduler->next_cycle_ms = NEVER;
    scheduler->bounds_version = UINT64_MAX;
    node_table_init(&scheduler->nodes);
    classify_init(scheduler);
    blocked_init(scheduler);
    holders_init(scheduler);
    observe_begin(scheduler);
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    observe_end(scheduler);
    holders_release(scheduler);
    blocked_release(scheduler);
    classify_release(scheduler);
    node_table_release(&scheduler->nodes);
    scorer_destroy(scheduler->scorer, scheduler->model);
    g_ptr_array_unref(scheduler->set_aside);
    g_free(scheduler);
}

void scheduler_prepare(struct scheduler *scheduler)
{
    struct model *model = scheduler->model;
    queue_bounds_refresh(model);
    if (scheduler->bounds_version != model->bounds_version) {
        scheduler->bounds_version = model->bounds_version;
        scheduler->capacity = model->capacity;
        scheduler->kinds_present = resources_present(&model->capacity);
        classify_renew_keys(scheduler);
        order_renew_all(scheduler);
        blocked_wake_all_limited(scheduler);
        blocked_wake_backfill_candidates(scheduler);
    }
    blocked_wake_for_gains(scheduler);
    if (!scheduler->has_led)
        scheduler->histogram_version = scorer_refresh(scheduler->scorer, model, &scheduler->nodes, false);
}

static int64_t next_cycle_ms(const struct scheduler *scheduler)
{
    return MAX(scheduler->cycle_allowed_at_ms, scheduler->cycle_wanted ? 0 : scheduler->next_cycle_ms);
}

static void activate_those_that_may(struct scheduler *scheduler, enum order_pass pass)
{
    LIST_EACH(struct job_class, job_class, &scheduler->all_classes, in_all) {
        bool may = pass == PASS_PREEMPT
                       ? job_class->key.may_preempt
                       : job_class->key.may_reserve && job_class->key.account->queue->order_group->holders == 0;
        scheduler->work += may ? 10 : 1;
        if (may)
            order_activate(&job_class->entry, pass);
    }
}

/* Takes the cycle as far as its next decision. Returns false if it has nothing to do for now. */
static bool advance_cycle(struct scheduler *scheduler, size_t most_changes)
{
    switch (scheduler->cycle) {
    case CYCLE_IDLE:
        if (next_cycle_ms(scheduler) > scheduler->model->now_ms)
            return false;
        scheduler->cycle_wanted = false;
        scheduler->next_cycle_ms = NEVER;
        expire_reservations(scheduler);
        activate_those_that_may(scheduler, PASS_PREEMPT);
        scheduler->cycle = CYCLE_EVICTING;
        break;
    case CYCLE_EVICTING:
        if (!preempt_next(scheduler, most_changes))
            scheduler->cycle = CYCLE_OVERDUE;
        break;
    case CYCLE_OVERDUE: {
        enum overdue_result result = reserve_overdue(scheduler);
        if (result == OVERDUE_NONE)
            activate_those_that_may(scheduler, PASS_RESERVE);
        if (result != OVERDUE_RESERVED)
            scheduler->cycle = CYCLE_RESERVING;
        break;
    }
    case CYCLE_RESERVING:
        if (!reserve_next(scheduler))
            scheduler->cycle = CYCLE_IDLE;
        break;
    }
    return true;
}

static bool advance_cycle_paced(struct scheduler *scheduler, size_t most_changes)
{
    uint64_t before = scheduler->work;
    if (!advance_cycle(scheduler, most_changes))
        return false;
    scheduler->cycle_work += scheduler->work - before;
    if (scheduler->cycle == CYCLE_IDLE) {
        int64_t rest_ms = (int64_t)(scheduler->cycle_work * CYCLE_REST_FACTOR / WORK_PER_MS);
        scheduler->cycle_allowed_at_ms = scheduler->model->now_ms + rest_ms;
        scheduler->cycle_work = 0;
    }
    return true;
}

static bool take_step(struct scheduler *scheduler, size_t most_changes)
{
    if (classify_next_review_ms(scheduler) <= scheduler->model->now_ms) {
        classify_review_next(scheduler);
        scheduler->work += 30;
        return true;
    }
    blocked_wake_for_gains(scheduler);
    return place_next(scheduler) || place_backfill(scheduler) || advance_cycle_paced(scheduler, most_changes);
}

void scheduler_round(struct scheduler *scheduler, size_t most_changes)
{
    uint64_t work_ends = scheduler->work + ROUND_WORK;
    scheduler_prepare(scheduler);
    scheduler->histogram_version =
        scorer_refresh(scheduler->scorer, scheduler->model, &scheduler->nodes, !scheduler->has_led);
    scheduler->has_led = true;
    bool more = true;
    while (more && changes_count(scheduler->model) < most_changes) {
        more = take_step(scheduler, most_changes);
        if (scheduler->work >= work_ends)
            break;
    }
    scheduler->changed = more;
}

int64_t scheduler_next_due_ms(const struct scheduler *scheduler)
{
    if (scheduler->changed)
        return scheduler->model->now_ms;
    return MIN(classify_next_review_ms(scheduler), next_cycle_ms(scheduler));
}
