#include "service/scheduler/order/backfill_order.h"

static struct job_class *class_of(const struct sieve_link *link)
{
    return CONTAINER_OF(link, struct job_class, in_backfill);
}

static int64_t expected_ms(const struct job_class *job_class)
{
    return MIN(job_class->key.run_ms, job_class->key.time_limit_ms);
}

static bool backfills_before(const struct sieve_link *one, const struct sieve_link *other)
{
    const struct job_class *first = class_of(one), *second = class_of(other);
    if (expected_ms(first) != expected_ms(second))
        return expected_ms(first) < expected_ms(second);
    return job_class_goes_before(heap_first(&first->jobs), heap_first(&second->jobs));
}

void backfill_order_open(struct order *order, struct order_group *group)
{
    if (!list_is_linked(&group->in_backfill_groups))
        list_append(&order->backfill_groups, &group->in_backfill_groups);
}

void backfill_order_place(struct order *order, struct job_class *job_class)
{
    if (!job_class->backfill_group)
        job_class->backfill_group = order->cluster->model->root->order_group;
    sieve_place(&job_class->backfill_group->backfill, &job_class->in_backfill, backfills_before);
}

void backfill_order_remove(struct job_class *job_class)
{
    sieve_remove(&job_class->backfill_group->backfill, &job_class->in_backfill);
}

void backfill_order_touch(struct order *order, struct job_class *job_class)
{
    sieve_touch(&job_class->backfill_group->backfill, &job_class->in_backfill);
    backfill_order_open(order, job_class->backfill_group);
}

struct backfill_move {
    struct job_class *job_class;
    struct order_group *to;
};

struct backfill_walk {
    struct order *order;
    const struct backfill_search *search;
    struct job_class *best;
    GArray *moves; /* put off until no cursor is in use; NULL for none */

    struct order_group *group;
    struct skyline ceilings;
};

static void add_needs(struct sieve_link *link, struct skyline *needs, void *unused G_GNUC_UNUSED)
{
    struct corner need = job_class_need(class_of(link), SEARCH_BACKFILL);
    skyline_add_need(needs, &need);
}

static bool is_on_offer(const struct backfill_walk *walk, const struct corner *need)
{
    const struct offers *offers = walk->search->offers;
    return offers_serve(order_group_has_eased(walk->group, SEARCH_BACKFILL) ? &offers->anywhere : &offers->gained,
                        need);
}

static bool is_allowed(const struct backfill_walk *walk, const struct corner *need)
{
    return (need->tags & TAG_RESERVED) || skyline_serves(&walk->ceilings, need);
}

static bool admits(const struct corner *need, void *context)
{
    const struct backfill_walk *walk = context;
    if (!is_on_offer(walk, need))
        return false;
    bool allowed = is_allowed(walk, need);
    walk->group->waits[SEARCH_BACKFILL].has_passed_over |= !allowed;
    return allowed;
}

static bool try_class(struct backfill_walk *walk, struct job_class *job_class)
{
    struct corner need = job_class_need(job_class, SEARCH_BACKFILL);
    struct order_group *limited = NULL;
    if (!admits(&need, walk))
        return false;
    if (walk->search->probe(walk->order, job_class, &limited, walk->search->context))
        return true;
    if (limited && limited != walk->group) {
        walk->moves = walk->moves ? walk->moves : g_array_new(FALSE, FALSE, sizeof(struct backfill_move));
        g_array_append_vals(walk->moves, &(struct backfill_move){job_class, limited}, 1);
    }
    return false;
}

/* Closes the group if its limits allow nothing. */
static bool is_worth_reading(struct backfill_walk *walk, const struct sieve_reader *reader)
{
    const struct skyline *needs = sieve_needs(&walk->group->backfill, reader);
    bool offered = false, allowed = false;
    for (int at = 0; at < needs->count; at++)
        offered = offered || is_on_offer(walk, &needs->corners[at]);
    walk->order->cluster->work += 5 + 2 * (uint64_t)needs->count;
    if (reader->allowance->is_spent || (needs->count > 0 && !offered))
        return false;
    if (offered)
        walk->search->find_ceilings(walk->order->cluster, walk->group, &walk->ceilings);
    for (int at = 0; at < needs->count; at++)
        allowed = allowed || is_allowed(walk, &needs->corners[at]);
    if (!allowed) {
        walk->group->waits[SEARCH_BACKFILL].has_passed_over |= offered;
        list_remove(&walk->group->in_backfill_groups);
    }
    return allowed;
}

static void search_group(struct backfill_walk *walk)
{
    struct sieve_reader reader = {add_needs, admits, walk, walk->search->allowance};
    if (!is_worth_reading(walk, &reader))
        return;
    struct sieve_cursor cursor = {&walk->group->backfill, &reader};
    for (struct sieve_link *link; (link = sieve_next(&cursor));) {
        if (walk->best && !backfills_before(link, &walk->best->in_backfill))
            break;
        if (try_class(walk, class_of(link))) {
            walk->best = class_of(link);
            break;
        }
    }
}

struct job_class *backfill_order_next(struct order *order, const struct backfill_search *search)
{
    struct backfill_walk walk = {order, search};
    LIST_EACH(struct order_group, group, &order->backfill_groups, in_backfill_groups) {
        walk.group = group;
        if (!search->allowance->is_spent)
            search_group(&walk);
    }
    for (guint at = 0; walk.moves && at < walk.moves->len; at++) {
        const struct backfill_move *move = &g_array_index(walk.moves, struct backfill_move, at);
        backfill_order_remove(move->job_class);
        move->job_class->backfill_group = move->to;
        backfill_order_place(order, move->job_class);
    }
    g_clear_pointer(&walk.moves, g_array_unref);
    return search->allowance->is_spent ? NULL : walk.best;
}
