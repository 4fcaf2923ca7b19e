/* A round places whatever can be placed. Only when nothing can does it turn to the cycle: ending reservations, then
 * evicting, then reserving. Nearly any change can matter to those, so the cycle starts over after each change, but
 * no sooner than keeps it to a fifth of the time. On a small cluster that is at once. */
#include "service/scheduler/scheduler.h"

#include "service/model/queue/bounds.h"
#include "service/model/record/record.h"
#include "service/scheduler/explain/dry_run.h"
#include "service/scheduler/explain/why.h"
#include "service/scheduler/observe.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/classify.h"
#include "service/scheduler/order/fair_share.h"
#include "service/scheduler/placement/place.h"
#include "service/scheduler/preemption/preempt.h"
#include "service/scheduler/reservation/expire.h"
#include "service/scheduler/reservation/reserve.h"

enum { WORK_PER_MS = 100000, ROUND_WORK = 2 * WORK_PER_MS, CYCLE_REST_FACTOR = 4 };

struct scheduler *scheduler_create(struct model *model, const struct search_workers *workers)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->next_cycle_ms = NEVER;
    cluster_init(&scheduler->cluster, model, workers);
    order_init(&scheduler->order, &scheduler->cluster);
    classify_init(&scheduler->order);
    blocked_init(&scheduler->order);
    observe_begin(scheduler);
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    observe_end(scheduler);
    blocked_release(&scheduler->order);
    classify_release(&scheduler->order);
    order_release(&scheduler->order);
    cluster_release(&scheduler->cluster);
    g_free(scheduler);
}

/* Brings up to date all that searches read, without deciding anything. */
static void prepare(struct scheduler *scheduler)
{
    struct model *model = scheduler->cluster.model;
    queue_bounds_refresh(model);
    if (scheduler->order.bounds_version != model->bounds_version) {
        scheduler->order.bounds_version = model->bounds_version;
        scheduler->order.capacity = model->capacity;
        scheduler->order.kinds_present = resources_present(&model->capacity);
        classify_renew_keys(&scheduler->order);
        order_renew_all(&scheduler->order);
        blocked_wake_all_limited(&scheduler->order);
        blocked_wake_backfill_candidates(&scheduler->order);
    }
    blocked_wake_for_gains(&scheduler->order);
    if (!scheduler->has_led)
        scheduler->cluster.histogram_version =
            scorer_refresh(scheduler->cluster.scorer, model, &scheduler->cluster.nodes, false);
}

static int64_t next_cycle_ms(const struct scheduler *scheduler)
{
    return MAX(scheduler->cycle_allowed_at_ms, scheduler->cycle_wanted ? 0 : scheduler->next_cycle_ms);
}

static void activate_those_that_may(struct scheduler *scheduler, enum order_pass pass)
{
    LIST_EACH(struct job_class, job_class, &scheduler->order.all_classes, in_all) {
        bool may = pass == PASS_PREEMPT
                       ? job_class->key.may_preempt
                       : job_class->key.may_reserve && job_class->key.account->queue->order_group->holders == 0;
        scheduler->cluster.work += may ? 10 : 1;
        if (may)
            order_activate(&job_class->entry, pass);
    }
}

/* Takes the cycle as far as its next decision. Returns false if it has nothing to do for now. */
static bool advance_cycle(struct scheduler *scheduler, size_t most_changes)
{
    switch (scheduler->cycle) {
    case CYCLE_IDLE:
        if (next_cycle_ms(scheduler) > scheduler->cluster.model->now_ms)
            return false;
        scheduler->cycle_wanted = false;
        scheduler->next_cycle_ms = NEVER;
        expire_reservations(&scheduler->cluster, &scheduler->next_cycle_ms);
        activate_those_that_may(scheduler, PASS_PREEMPT);
        scheduler->cycle = CYCLE_EVICTING;
        break;
    case CYCLE_EVICTING:
        if (!preempt_next(&scheduler->order, most_changes))
            scheduler->cycle = CYCLE_OVERDUE;
        break;
    case CYCLE_OVERDUE: {
        enum overdue_result result = reserve_overdue(&scheduler->order, &scheduler->next_cycle_ms);
        if (result == OVERDUE_NONE)
            activate_those_that_may(scheduler, PASS_RESERVE);
        if (result != OVERDUE_RESERVED)
            scheduler->cycle = CYCLE_RESERVING;
        break;
    }
    case CYCLE_RESERVING:
        if (!reserve_next(&scheduler->order))
            scheduler->cycle = CYCLE_IDLE;
        break;
    }
    return true;
}

static bool advance_cycle_paced(struct scheduler *scheduler, size_t most_changes)
{
    uint64_t before = scheduler->cluster.work;
    if (!advance_cycle(scheduler, most_changes))
        return false;
    scheduler->cycle_work += scheduler->cluster.work - before;
    if (scheduler->cycle == CYCLE_IDLE) {
        int64_t rest_ms = (int64_t)(scheduler->cycle_work * CYCLE_REST_FACTOR / WORK_PER_MS);
        scheduler->cycle_allowed_at_ms = scheduler->cluster.model->now_ms + rest_ms;
        scheduler->cycle_work = 0;
    }
    return true;
}

static bool take_step(struct scheduler *scheduler, size_t most_changes)
{
    if (classify_next_review_ms(&scheduler->order) <= scheduler->cluster.model->now_ms) {
        classify_review_next(&scheduler->order);
        scheduler->cycle_wanted = true;
        scheduler->cluster.work += 30;
        return true;
    }
    blocked_wake_for_gains(&scheduler->order);
    return place_next(&scheduler->order) || place_backfill(&scheduler->order) ||
           advance_cycle_paced(scheduler, most_changes);
}

void scheduler_round(struct scheduler *scheduler, size_t most_changes)
{
    uint64_t work_ends = scheduler->cluster.work + ROUND_WORK;
    prepare(scheduler);
    scheduler->cluster.histogram_version = scorer_refresh(scheduler->cluster.scorer, scheduler->cluster.model,
                                                          &scheduler->cluster.nodes, !scheduler->has_led);
    scheduler->has_led = true;
    bool more = true;
    while (more && changes_count(scheduler->cluster.model) < most_changes) {
        more = take_step(scheduler, most_changes);
        if (scheduler->cluster.work >= work_ends)
            break;
    }
    scheduler->changed = more;
}

int64_t scheduler_next_due_ms(const struct scheduler *scheduler)
{
    if (scheduler->changed)
        return scheduler->cluster.model->now_ms;
    return MIN(classify_next_review_ms(&scheduler->order), next_cycle_ms(scheduler));
}

struct resources scheduler_fair_share(struct scheduler *scheduler, const struct queue *queue)
{
    prepare(scheduler);
    fair_share_refresh(&scheduler->cluster);
    return queue->order_group ? queue->order_group->fair_share : (struct resources){0};
}

struct why scheduler_why(struct scheduler *scheduler, struct job *job)
{
    prepare(scheduler);
    struct candidate_cache *cache = candidates_create_private(job);
    struct why why = why_explain(&scheduler->cluster, job, cache, 0);
    candidates_release(scheduler->cluster.model, cache);
    return why;
}

struct dry_run scheduler_dry_run(struct scheduler *scheduler, const struct job_spec *specs, size_t count)
{
    prepare(scheduler);
    return dry_run_jobs(&scheduler->cluster, specs, count);
}
