#include "service/scheduler/order/blocked.h"

#include <assert.h>

/* With more gains than this, waking every class is quicker than trying each request on each node. */
enum { GAINS_TRIED_MAX = 64 };

static bool backfills_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job_class *first = CONTAINER_OF(one, struct job_class, in_backfill);
    const struct job_class *second = CONTAINER_OF(other, struct job_class, in_backfill);
    if (first->key.time_limit_ms != second->key.time_limit_ms)
        return first->key.time_limit_ms < second->key.time_limit_ms;
    return job_class_goes_before(heap_first(&first->jobs), heap_first(&second->jobs));
}

void blocked_init(struct order *order)
{
    list_init(&order->blocked_caches);
    list_init(&order->backfill_candidates);
}

void blocked_release(struct order *order)
{
    heap_release(&order->backfill);
}

void blocked_on_room(struct order *order, struct job_class *job_class)
{
    assert(!blocked_holds(job_class));
    list_append(&job_class->cache->blocked_classes, &job_class->in_blocked);
    list_append(&order->blocked_caches, &job_class->cache->in_blocked_caches);
}

void blocked_on_limit(struct job_class *job_class, struct order_group *limited)
{
    assert(!blocked_holds(job_class));
    list_append(&limited->blocked, &job_class->in_blocked);
}

void blocked_on_reservations(struct order *order, struct job_class *job_class)
{
    assert(!blocked_holds(job_class));
    list_append(&order->backfill_candidates, &job_class->in_blocked);
    heap_place(&order->backfill, &job_class->in_backfill, backfills_before);
}

struct job_class *blocked_next_to_backfill(const struct order *order)
{
    const struct heap_link *first = heap_first(&order->backfill);
    return first ? CONTAINER_OF(first, struct job_class, in_backfill) : NULL;
}

void blocked_end_backfill(struct order *order, struct job_class *job_class)
{
    heap_remove(&order->backfill, &job_class->in_backfill, backfills_before);
}

void blocked_reposition(struct order *order, struct job_class *job_class)
{
    if (heap_holds(&job_class->in_backfill))
        heap_place(&order->backfill, &job_class->in_backfill, backfills_before);
}

void blocked_forget(struct order *order, struct job_class *job_class)
{
    list_remove(&job_class->in_blocked);
    blocked_end_backfill(order, job_class);
}

void blocked_wake(struct order *order, struct job_class *job_class)
{
    blocked_forget(order, job_class);
    order_activate(&job_class->entry, PASS_PLACE);
    order->cluster->work += 5;
}

static void wake_list(struct order *order, struct list *classes)
{
    LIST_EACH(struct job_class, job_class, classes, in_blocked)
        blocked_wake(order, job_class);
}

void blocked_wake_backfill_candidates(struct order *order)
{
    wake_list(order, &order->backfill_candidates);
}

void blocked_wake_above(struct order *order, const struct account *account)
{
    for (struct order_group *group = account->order_group ? account->order_group : account->queue->order_group; group;
         group = group->entry.parent)
        wake_list(order, &group->blocked);
    order_reconsider_guarantees(account);
}

static void wake_below(struct order *order, const struct queue *queue)
{
    wake_list(order, &queue->order_group->blocked);
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->order_group)
            wake_list(order, &account->order_group->blocked);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        wake_below(order, child);
}

void blocked_wake_all_limited(struct order *order)
{
    wake_below(order, order->cluster->model->root);
}

static bool fits_a_gain(struct order *order, const struct request *request)
{
    const struct node_table *nodes = &order->cluster->nodes;
    int tried = 0;
    LIST_EACH(struct node_entry, entry, &nodes->gains, in_gains) {
        order->cluster->work++;
        if (++tried > GAINS_TRIED_MAX ||
            (node_table_has(nodes, NODES_AVAILABLE, entry->slot) && node_table_fits(nodes, request, entry->slot) &&
             rules_check_request(request, entry->node) == REFUSAL_NONE))
            return true;
    }
    return false;
}

/* A node's new labels change the counts of every job that has a task on it, and so what other nodes may take. */
static void recount_spreads(struct order *order)
{
    LIST_EACH(struct job_class, job_class, &order->all_classes, in_all) {
        if (job_class->key.request->has_limit) {
            candidates_release(order->cluster->model, g_steal_pointer(&job_class->own_cache));
            blocked_wake(order, job_class);
        }
    }
}

void blocked_wake_for_gains(struct order *order)
{
    if (order->spread_epoch != order->cluster->nodes.epoch)
        recount_spreads(order);
    order->spread_epoch = order->cluster->nodes.epoch;
    if (list_is_empty(&order->cluster->nodes.gains))
        return;

    LIST_EACH(struct candidate_cache, cache, &order->blocked_caches, in_blocked_caches) {
        if (list_is_empty(&cache->blocked_classes) || fits_a_gain(order, cache->request)) {
            wake_list(order, &cache->blocked_classes);
            list_remove(&cache->in_blocked_caches);
        }
    }
    blocked_wake_backfill_candidates(order);
    LIST_EACH(struct node_entry, entry, &order->cluster->nodes.gains, in_gains)
        list_remove(&entry->in_gains);
}
