#include "service/scheduler/reservation/holder.h"

#include "service/scheduler/order/tree.h"

struct reservation_holder *holder_of(const struct cluster *cluster, const struct job *job)
{
    return reservation_tasks(job, RESERVATION_WAITING) ? g_hash_table_lookup(cluster->holders, job) : NULL;
}

static void insert_by_age(struct cluster *cluster, struct reservation_holder *holder)
{
    list_remove(&holder->link);
    struct list *older = cluster->all_holders.previous;
    while (older != &cluster->all_holders &&
           CONTAINER_OF(older, struct reservation_holder, link)->number > holder->number)
        older = older->previous;
    list_append(older->next, &holder->link);
}

void holders_update(struct cluster *cluster, struct job *job)
{
    uint64_t number = UINT64_MAX;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        if (reservation->kind == RESERVATION_WAITING)
            number = MIN(number, reservation->number);

    struct order_group *leaf = job->account->queue->order_group;
    struct reservation_holder *holder = g_hash_table_lookup(cluster->holders, job);
    if (leaf)
        leaf->holders += (number != UINT64_MAX) - (holder != NULL);
    if (number == UINT64_MAX) {
        if (holder)
            list_remove(&holder->link);
        g_hash_table_remove(cluster->holders, job);
        return;
    }
    if (!holder) {
        holder = g_new0(struct reservation_holder, 1);
        holder->job = job;
        g_hash_table_insert(cluster->holders, job, holder);
    }
    holder->number = number;
    insert_by_age(cluster, holder);
}

struct claims holder_claims_on(const struct node *node, uint64_t number)
{
    struct claims claims = {0};
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->kind == RESERVATION_PREEMPTION || reservation->number <= number)
            claims_add(&claims, reservation->job->request, reservation->tasks);
    return claims;
}

struct resources holder_reserved_under(const struct cluster *cluster, const struct limit *limit, uint64_t number)
{
    struct resources reserved = limit->holdings->of[HOLDING_PREEMPTION];
    LIST_EACH(struct reservation_holder, holder, &cluster->all_holders, link)
        if (holder->number <= number && limit_counts(limit, holder->job))
            resources_add(&reserved, &holder->job->request->resources,
                          reservation_tasks(holder->job, RESERVATION_WAITING));
    return reserved;
}

struct attempt_end {
    int64_t at_ms;
    const struct attempt *attempt;
};

static void note_ending(void *endings, struct attempt *attempt)
{
    struct attempt_end ending = {attempt_ends_by_ms(attempt), attempt};
    if (ending.at_ms != NEVER)
        g_array_append_val(endings, ending);
}

static gint compare_endings(gconstpointer one, gconstpointer other)
{
    int64_t first = ((const struct attempt_end *)one)->at_ms, second = ((const struct attempt_end *)other)->at_ms;
    return (first > second) - (first < second);
}

int64_t holder_node_free_at_ms(const struct node *node, const struct claims *claims, resource_set kinds)
{
    struct node_room room = room_now(node);
    if (room_holds(&room, claims, kinds))
        return 0;
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(struct attempt_end));
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        note_ending(endings, attempt);
    g_array_sort(endings, compare_endings);
    for (guint at = 0; at < endings->len; at++) {
        const struct attempt_end *ending = &g_array_index(endings, struct attempt_end, at);
        room_give(&room, ending->attempt->request, ending->attempt->gpus, 1);
        if (room_holds(&room, claims, kinds))
            return ending->at_ms;
    }
    return NEVER;
}

static int64_t limit_free_at_ms(struct cluster *cluster, const struct limit *limit,
                                const struct reservation_holder *holder)
{
    const struct job *job = holder->job;
    struct resources usage = holder_reserved_under(cluster, limit, holder->number - 1);
    resources_add(&usage, &limit->holdings->of[HOLDING_USED], 1);
    if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
        return 0;
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(struct attempt_end));
    limit_each_attempt(cluster, limit, note_ending, endings);
    g_array_sort(endings, compare_endings);
    for (guint at = 0; at < endings->len; at++) {
        const struct attempt_end *ending = &g_array_index(endings, struct attempt_end, at);
        resources_add(&usage, &ending->attempt->request->resources, -1);
        if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
            return ending->at_ms;
    }
    return NEVER;
}

int64_t holder_start_ms(struct cluster *cluster, struct reservation_holder *holder)
{
    if (holder->start_version == cluster->outlook_version)
        return holder->start_ms;
    const struct job *job = holder->job;
    int64_t start_ms = 0;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        if (reservation->kind != RESERVATION_WAITING || start_ms == NEVER)
            continue;
        struct claims claims = holder_claims_on(reservation->node, reservation->number);
        int64_t free_at_ms = holder_node_free_at_ms(reservation->node, &claims, job->request->asked);
        start_ms = MAX(start_ms, free_at_ms);
        cluster->work += 20 + 4 * (uint64_t)reservation->node->attempt_count;
    }
    struct limits limits;
    limits_of(cluster, job, &limits);
    for (int at = 0; at < limits.count && start_ms != NEVER; at++) {
        int64_t free_at_ms = limit_free_at_ms(cluster, &limits.items[at], holder);
        start_ms = MAX(start_ms, free_at_ms);
    }
    holder->start_version = cluster->outlook_version;
    return holder->start_ms = start_ms;
}

void holders_fix_starts(struct cluster *cluster)
{
    LIST_EACH(struct reservation_holder, holder, &cluster->all_holders, link)
        holder_start_ms(cluster, holder);
}

void holder_release_reservations(struct model *model, const struct job *job, bool also_preemption)
{
    if (also_preemption || reservation_tasks(job, RESERVATION_WAITING) > 0)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            if (also_preemption || reservation->kind == RESERVATION_WAITING)
                reservation_release(model, reservation, reservation->tasks);
}
