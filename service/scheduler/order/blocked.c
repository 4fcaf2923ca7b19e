#include "service/scheduler/order/blocked.h"

#include "service/scheduler/state.h"

/* With more gains than this, waking every shape is quicker than trying each on each. */
enum { GAINS_TRIED_MAX = 64 };

static bool backfills_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct lane *first = CONTAINER_OF(one, struct lane, in_backfill);
    const struct lane *second = CONTAINER_OF(other, struct lane, in_backfill);
    if (first->key.time_limit_ms != second->key.time_limit_ms)
        return first->key.time_limit_ms < second->key.time_limit_ms;
    return lane_job_goes_before(heap_first(&first->jobs), heap_first(&second->jobs));
}

void sleep_init(struct scheduler *scheduler)
{
    list_init(&scheduler->sleeping);
    list_init(&scheduler->hopefuls);
}

void sleep_release(struct scheduler *scheduler)
{
    heap_release(&scheduler->backfill);
}

void sleep_for_room(struct scheduler *scheduler, struct lane *lane)
{
    list_append(&lane->shape->sleepers, &lane->asleep);
    list_append(&scheduler->sleeping, &lane->shape->in_sleeping);
}

void sleep_for_limit(struct lane *lane, struct branch *limited)
{
    list_append(&limited->blocked, &lane->asleep);
}

void sleep_hopefully(struct scheduler *scheduler, struct lane *lane)
{
    list_append(&scheduler->hopefuls, &lane->asleep);
    heap_place(&scheduler->backfill, &lane->in_backfill, backfills_before);
}

struct lane *sleep_next_to_backfill(const struct scheduler *scheduler)
{
    const struct heap_link *first = heap_first(&scheduler->backfill);
    return first ? CONTAINER_OF(first, struct lane, in_backfill) : NULL;
}

void sleep_end_backfill(struct scheduler *scheduler, struct lane *lane)
{
    heap_remove(&scheduler->backfill, &lane->in_backfill, backfills_before);
}

void sleep_reposition(struct scheduler *scheduler, struct lane *lane)
{
    if (heap_holds(&lane->in_backfill))
        heap_place(&scheduler->backfill, &lane->in_backfill, backfills_before);
}

void sleep_forget(struct scheduler *scheduler, struct lane *lane)
{
    list_remove(&lane->asleep);
    sleep_end_backfill(scheduler, lane);
}

void sleep_wake(struct scheduler *scheduler, struct lane *lane)
{
    sleep_forget(scheduler, lane);
    order_wake(&lane->rank, PASS_PLACE);
    scheduler->work += 5;
}

static void wake_list(struct scheduler *scheduler, struct list *lanes)
{
    LIST_EACH(struct lane, lane, lanes, asleep)
        sleep_wake(scheduler, lane);
}

void sleep_wake_hopefuls(struct scheduler *scheduler)
{
    wake_list(scheduler, &scheduler->hopefuls);
}

void sleep_wake_above(struct scheduler *scheduler, const struct account *account)
{
    for (struct branch *branch = account->branch ? account->branch : account->queue->branch; branch;
         branch = branch->rank.parent)
        wake_list(scheduler, &branch->blocked);
    order_reconsider_guarantees(account);
}

static void wake_below(struct scheduler *scheduler, const struct queue *queue)
{
    wake_list(scheduler, &queue->branch->blocked);
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->branch)
            wake_list(scheduler, &account->branch->blocked);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        wake_below(scheduler, child);
}

void sleep_wake_all_limited(struct scheduler *scheduler)
{
    wake_below(scheduler, scheduler->model->root);
}

static bool fits_a_gain(struct scheduler *scheduler, const struct request *request)
{
    const struct fleet *fleet = &scheduler->fleet;
    int tried = 0;
    LIST_EACH(struct site, site, &fleet->gains, in_gains) {
        scheduler->work++;
        if (++tried > GAINS_TRIED_MAX ||
            (fleet_has(fleet, FLEET_AVAILABLE, site->slot) && fleet_fits(fleet, request, site->slot) &&
             filter_labels(request, site->node) == OBJECTION_NONE))
            return true;
    }
    return false;
}

/* A node's new labels change the counts of every job that has a task on it, and so what other nodes may take. */
static void recount_spreads(struct scheduler *scheduler)
{
    LIST_EACH(struct lane, lane, &scheduler->all_lanes, in_all) {
        if (lane->key.request->has_limit) {
            shape_release(scheduler->model, g_steal_pointer(&lane->own_shape));
            sleep_wake(scheduler, lane);
        }
    }
}

void sleep_wake_for_gains(struct scheduler *scheduler)
{
    if (scheduler->spread_epoch != scheduler->fleet.epoch)
        recount_spreads(scheduler);
    scheduler->spread_epoch = scheduler->fleet.epoch;
    if (list_is_empty(&scheduler->fleet.gains))
        return;

    LIST_EACH(struct shape, shape, &scheduler->sleeping, in_sleeping) {
        if (list_is_empty(&shape->sleepers) || fits_a_gain(scheduler, shape->request)) {
            wake_list(scheduler, &shape->sleepers);
            list_remove(&shape->in_sleeping);
        }
    }
    sleep_wake_hopefuls(scheduler);
    LIST_EACH(struct site, site, &scheduler->fleet.gains, in_gains)
        list_remove(&site->in_gains);
}
