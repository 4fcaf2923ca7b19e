#include "service/scheduler/order/blocked.h"

#include "service/scheduler/state.h"

/* With more gains than this, waking every shape is quicker than trying each on each. */
enum { GAINS_TRIED_MAX = 64 };

static bool backfills_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job_class *first = CONTAINER_OF(one, struct job_class, in_backfill);
    const struct job_class *second = CONTAINER_OF(other, struct job_class, in_backfill);
    if (first->key.time_limit_ms != second->key.time_limit_ms)
        return first->key.time_limit_ms < second->key.time_limit_ms;
    return job_class_goes_before(heap_first(&first->jobs), heap_first(&second->jobs));
}

void blocked_init(struct scheduler *scheduler)
{
    list_init(&scheduler->blocked_caches);
    list_init(&scheduler->backfill_candidates);
}

void blocked_release(struct scheduler *scheduler)
{
    heap_release(&scheduler->backfill);
}

void blocked_on_room(struct scheduler *scheduler, struct job_class *job_class)
{
    list_append(&job_class->cache->blocked_classes, &job_class->in_blocked);
    list_append(&scheduler->blocked_caches, &job_class->cache->in_blocked_caches);
}

void blocked_on_limit(struct job_class *job_class, struct order_group *limited)
{
    list_append(&limited->blocked, &job_class->in_blocked);
}

void blocked_on_reservations(struct scheduler *scheduler, struct job_class *job_class)
{
    list_append(&scheduler->backfill_candidates, &job_class->in_blocked);
    heap_place(&scheduler->backfill, &job_class->in_backfill, backfills_before);
}

struct job_class *blocked_next_to_backfill(const struct scheduler *scheduler)
{
    const struct heap_link *first = heap_first(&scheduler->backfill);
    return first ? CONTAINER_OF(first, struct job_class, in_backfill) : NULL;
}

void blocked_end_backfill(struct scheduler *scheduler, struct job_class *job_class)
{
    heap_remove(&scheduler->backfill, &job_class->in_backfill, backfills_before);
}

void blocked_reposition(struct scheduler *scheduler, struct job_class *job_class)
{
    if (heap_holds(&job_class->in_backfill))
        heap_place(&scheduler->backfill, &job_class->in_backfill, backfills_before);
}

void blocked_forget(struct scheduler *scheduler, struct job_class *job_class)
{
    list_remove(&job_class->in_blocked);
    blocked_end_backfill(scheduler, job_class);
}

void blocked_wake(struct scheduler *scheduler, struct job_class *job_class)
{
    blocked_forget(scheduler, job_class);
    order_activate(&job_class->entry, PASS_PLACE);
    scheduler->work += 5;
}

static void wake_list(struct scheduler *scheduler, struct list *classes)
{
    LIST_EACH(struct job_class, job_class, classes, in_blocked)
        blocked_wake(scheduler, job_class);
}

void blocked_wake_backfill_candidates(struct scheduler *scheduler)
{
    wake_list(scheduler, &scheduler->backfill_candidates);
}

void blocked_wake_above(struct scheduler *scheduler, const struct account *account)
{
    for (struct order_group *group = account->order_group ? account->order_group : account->queue->order_group; group;
         group = group->entry.parent)
        wake_list(scheduler, &group->blocked);
    order_reconsider_guarantees(account);
}

static void wake_below(struct scheduler *scheduler, const struct queue *queue)
{
    wake_list(scheduler, &queue->order_group->blocked);
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->order_group)
            wake_list(scheduler, &account->order_group->blocked);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        wake_below(scheduler, child);
}

void blocked_wake_all_limited(struct scheduler *scheduler)
{
    wake_below(scheduler, scheduler->model->root);
}

static bool fits_a_gain(struct scheduler *scheduler, const struct request *request)
{
    const struct node_table *nodes = &scheduler->nodes;
    int tried = 0;
    LIST_EACH(struct node_entry, entry, &nodes->gains, in_gains) {
        scheduler->work++;
        if (++tried > GAINS_TRIED_MAX ||
            (node_table_has(nodes, NODES_AVAILABLE, entry->slot) && node_table_fits(nodes, request, entry->slot) &&
             rules_check_request(request, entry->node) == REFUSAL_NONE))
            return true;
    }
    return false;
}

/* A node's new labels change the counts of every job that has a task on it, and so what other nodes may take. */
static void recount_spreads(struct scheduler *scheduler)
{
    LIST_EACH(struct job_class, job_class, &scheduler->all_classes, in_all) {
        if (job_class->key.request->has_limit) {
            candidates_release(scheduler->model, g_steal_pointer(&job_class->own_cache));
            blocked_wake(scheduler, job_class);
        }
    }
}

void blocked_wake_for_gains(struct scheduler *scheduler)
{
    if (scheduler->spread_epoch != scheduler->nodes.epoch)
        recount_spreads(scheduler);
    scheduler->spread_epoch = scheduler->nodes.epoch;
    if (list_is_empty(&scheduler->nodes.gains))
        return;

    LIST_EACH(struct candidate_cache, cache, &scheduler->blocked_caches, in_blocked_caches) {
        if (list_is_empty(&cache->blocked_classes) || fits_a_gain(scheduler, cache->request)) {
            wake_list(scheduler, &cache->blocked_classes);
            list_remove(&cache->in_blocked_caches);
        }
    }
    blocked_wake_backfill_candidates(scheduler);
    LIST_EACH(struct node_entry, entry, &scheduler->nodes.gains, in_gains)
        list_remove(&entry->in_gains);
}
