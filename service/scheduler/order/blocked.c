#include "service/scheduler/order/blocked.h"

#include "service/model/task/reservation.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/order/backfill_order.h"

void blocked_init(struct order *order)
{
    for (struct search_lists *lists = order->searches; lists < order->searches + SEARCH_KINDS; lists++) {
        list_init(&lists->lacking_room);
        list_init(&lists->barred);
        list_init(&lists->to_block);
        list_init(&lists->to_wake);
        list_init(&lists->eased);
    }
}

/* `list` may be NULL. */
static void set_state(struct order *order, struct job_class *job_class, enum search_kind search, enum class_state state,
                      struct list *list)
{
    struct class_wait *wait = &job_class->waits[search];
    order->cluster->work += 10;
    wait->state = state;
    if (list)
        list_append(list, &wait->link);
    else
        list_remove(&wait->link);
    if (search == SEARCH_BACKFILL)
        backfill_order_touch(order, job_class);
    else if (state == CLASS_AWAKE)
        order_activate(&job_class->entry, PASS_PLACE);
    else
        order_touch(&job_class->entry);
}

void blocked_on_room(struct order *order, struct job_class *job_class, enum search_kind search)
{
    struct search_lists *lists = &order->searches[search];
    job_class->has_met_drain = order->cluster->nodes.planned_count > 0;
    /* A bar rests on the state of other nodes, so a change to any node may lift it. */
    if (suspect_any_is_bad(job_class_first(job_class)))
        set_state(order, job_class, search, CLASS_REFUSED, &lists->barred);
    else if (job_class->waits[search].state == CLASS_AWAKE)
        set_state(order, job_class, search, CLASS_BLOCKED, NULL);
    else
        set_state(order, job_class, search, CLASS_REFUSED, &lists->lacking_room);
}

void blocked_on_limit(struct order *order, struct job_class *job_class, enum search_kind search,
                      struct order_group *limited)
{
    job_class->has_met_limit = true;
    set_state(order, job_class, search, CLASS_REFUSED, &limited->waits[search].refused);
}

void blocked_wake(struct order *order, struct job_class *job_class)
{
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++)
        set_state(order, job_class, search, CLASS_AWAKE, NULL);
}

void blocked_forget(struct job_class *job_class)
{
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++)
        list_remove(&job_class->waits[search].link);
}

static void ease(struct order *order, struct order_group *group, enum search_kind search)
{
    struct limit_wait *wait = &group->waits[search];
    list_append_all(&order->searches[search].to_wake, &wait->refused);
    if (!wait->has_passed_over)
        return;
    wait->has_passed_over = false;
    list_append(&order->searches[search].eased, &wait->in_eased);
    if (search == SEARCH_BACKFILL) {
        backfill_order_open(order, group);
    } else {
        order_touch(&group->entry);
        order->has_eased = true;
    }
}

static void ease_above(struct order *order, const struct account *account, enum search_kind search)
{
    for (struct order_group *group = account->order_group ? account->order_group : account->queue->order_group; group;
         group = group->entry.parent)
        ease(order, group, search);
}

void blocked_wake_above(struct order *order, const struct account *account)
{
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++)
        ease_above(order, account, search);
    order_reconsider_guarantees(account);
}

static void ease_below(struct order *order, const struct queue *queue, enum search_kind search)
{
    ease(order, queue->order_group, search);
    LIST_EACH(struct account, account, &queue->accounts, link)
        if (account->order_group)
            ease(order, account->order_group, search);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        ease_below(order, child, search);
}

static void note_room(struct order *order, enum search_kind search)
{
    struct search_lists *lists = &order->searches[search];
    list_append_all(&lists->to_block, &lists->lacking_room);
    list_append_all(&lists->to_wake, &lists->barred);
    order->has_eased |= search == SEARCH_PLAIN;
}

void blocked_wake_all_limited(struct order *order)
{
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++) {
        ease_below(order, order->cluster->model->root, search);
        note_room(order, search);
    }
}

/* A node's new labels change the counts of every job that has a task on it, and so what other nodes may take. What
 * `same` binds a job to also follows the state of nodes. */
static void recount_spreads(struct order *order, bool relabelled)
{
    LIST_EACH(struct job_class, job_class, &order->spread_classes, in_spread) {
        if (!relabelled && !job_class->key.request->has_topology)
            continue;
        candidates_release(order->cluster->model, g_steal_pointer(&job_class->own_cache));
        blocked_wake(order, job_class);
    }
}

void blocked_wake_for_gains(struct order *order)
{
    struct node_table *nodes = &order->cluster->nodes;
    if (order->spread_layout != nodes->layout)
        recount_spreads(order, order->spread_epoch != nodes->epoch);
    else if (list_is_empty(&nodes->gains))
        return;
    order->spread_epoch = nodes->epoch;
    order->spread_layout = nodes->layout;
    for (enum search_kind search = 0; search < SEARCH_KINDS; search++) {
        LIST_EACH(struct node_entry, entry, &nodes->gains, in_gains)
            vacancies_note_gain(&order->cluster->vacancies[search], entry->slot);
        note_room(order, search);
    }
    LIST_EACH(struct node_entry, entry, &nodes->gains, in_gains)
        list_remove(&entry->in_gains);
}

void blocked_wake_for_start(struct order *order, const struct job *holder)
{
    LIST_EACH(struct reservation, reservation, &holder->run->reservations, of_job)
        vacancies_note_gain(&order->cluster->vacancies[SEARCH_BACKFILL], reservation->node->slot);
    note_room(order, SEARCH_BACKFILL);
    ease_above(order, holder->account, SEARCH_BACKFILL);
}

static void move_all(struct order *order, enum search_kind search, struct list *classes, enum class_state state,
                     struct allowance *allowance)
{
    while (!list_is_empty(classes) && !allowance->is_spent) {
        struct class_wait *wait = CONTAINER_OF(classes->next, struct class_wait, link);
        set_state(order, CONTAINER_OF(wait - search, struct job_class, waits), search, state, NULL);
        allowance_check(allowance);
    }
}

void blocked_catch_up(struct order *order, enum search_kind search, struct allowance *allowance)
{
    move_all(order, search, &order->searches[search].to_wake, CLASS_AWAKE, allowance);
    move_all(order, search, &order->searches[search].to_block, CLASS_BLOCKED, allowance);
    if (order->has_eased)
        order_reconsider_uncovered(order);
    order->has_eased = false;
}

void blocked_settle(struct order *order, enum search_kind search)
{
    LIST_EACH(struct limit_wait, wait, &order->searches[search].eased, in_eased) {
        list_remove(&wait->in_eased);
        if (search == SEARCH_PLAIN)
            order_touch(&CONTAINER_OF(wait, struct order_group, waits)->entry);
    }
}
