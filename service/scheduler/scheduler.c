/* A round places whatever can be placed, and only when nothing can does it turn to the cycle (cycle.h). It goes in
 * short steps, each of which leaves the scheduler free to stop, and ends once they have used up its budget of work. */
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
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/repredict.h"

enum { ROUND_WORK = 2 * WORK_PER_MS };

struct scheduler *scheduler_create(struct model *model, const struct search_workers *workers)
{
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    cycle_init(&scheduler->cycle, model);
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
    cycle_release(&scheduler->cycle);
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
    }
    blocked_wake_for_gains(&scheduler->order);
    if (!scheduler->has_led)
        scheduler->cluster.histogram_version =
            scorer_refresh(scheduler->cluster.scorer, model, &scheduler->cluster.nodes, false);
}

static bool decide(struct scheduler *scheduler, size_t most_changes)
{
    struct order *order = &scheduler->order;
    blocked_wake_for_gains(order);
    return place_next(order) || repredict_next(order) || place_backfill(order) ||
           cycle_step(&scheduler->cycle, order, most_changes);
}

/* Reviews go first. But a million of them may come due at once, so in the second half of a round they give way. */
static bool take_step(struct scheduler *scheduler, size_t most_changes, bool is_late)
{
    if (classify_next_review_ms(&scheduler->order) > scheduler->cluster.model->now_ms)
        return decide(scheduler, most_changes);
    if (is_late && classify_is_settled(&scheduler->order) && decide(scheduler, most_changes))
        return true;
    classify_review_next(&scheduler->order);
    scheduler->cycle.is_wanted = true;
    return true;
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
        more = take_step(scheduler, most_changes, scheduler->cluster.work + ROUND_WORK / 2 >= work_ends);
        if (scheduler->cluster.work >= work_ends)
            break;
    }
    scheduler->changed = more;
}

int64_t scheduler_next_due_ms(const struct scheduler *scheduler)
{
    if (scheduler->changed)
        return scheduler->cluster.model->now_ms;
    int64_t due_ms = MIN(classify_next_review_ms(&scheduler->order), cycle_next_due_ms(&scheduler->cycle));
    return MIN(due_ms, holders_next_due_ms(&scheduler->cluster));
}

struct resources scheduler_fair_share(struct scheduler *scheduler, const struct queue *queue)
{
    prepare(scheduler);
    fair_share_refresh(&scheduler->cluster);
    return queue->order_group ? queue->order_group->fair_share : (struct resources){0};
}

/* Answers read the starts of holders, and a follower runs no round that would bring them new predictions. Those pile up
 * there between answers, so each does only a round's work on them. */
static void prepare_answer(struct scheduler *scheduler)
{
    prepare(scheduler);
    uint64_t work_ends = scheduler->cluster.work + ROUND_WORK;
    while (scheduler->cluster.work < work_ends && repredict_next(&scheduler->order))
        continue;
}

struct why scheduler_why(struct scheduler *scheduler, struct job *job)
{
    prepare_answer(scheduler);
    struct candidate_cache *cache = candidates_create_private(&scheduler->cluster, job);
    struct why why = why_explain(&scheduler->cluster, job, cache, 0);
    candidates_release(scheduler->cluster.model, cache);
    return why;
}

enum why_reason scheduler_wait_reason(struct scheduler *scheduler, const struct job *job)
{
    queue_bounds_refresh(scheduler->cluster.model);
    return why_glance(&scheduler->cluster, job);
}

int64_t scheduler_estimate_start_ms(struct scheduler *scheduler, const struct job *job)
{
    if (job->pending > 0 && job_awaits_start(job))
        return job_start_at_ms(job);
    const struct reservation_holder *holder = holder_of(&scheduler->cluster, job);
    if (holder)
        prepare(scheduler);
    return holder ? holder_estimate_start_ms(&scheduler->cluster, holder) : NEVER;
}

struct dry_run scheduler_dry_run(struct scheduler *scheduler, const struct job_spec *specs, size_t count)
{
    prepare_answer(scheduler);
    return dry_run_jobs(&scheduler->cluster, specs, count);
}
