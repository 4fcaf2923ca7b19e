#include "service/scheduler/reservation/holder.h"

#include "service/scheduler/state.h"

void waiters_init(struct scheduler *scheduler)
{
    scheduler->waiters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    list_init(&scheduler->all_waiters);
}

void waiters_release(struct scheduler *scheduler)
{
    g_hash_table_unref(scheduler->waiters);
}

struct waiter *waiter_of(const struct scheduler *scheduler, const struct job *job)
{
    return reservation_tasks(job, RESERVATION_WAITING) ? g_hash_table_lookup(scheduler->waiters, job) : NULL;
}

static void insert_by_age(struct scheduler *scheduler, struct waiter *waiter)
{
    list_remove(&waiter->link);
    struct list *older = scheduler->all_waiters.previous;
    while (older != &scheduler->all_waiters && CONTAINER_OF(older, struct waiter, link)->number > waiter->number)
        older = older->previous;
    list_append(older->next, &waiter->link);
}

void waiters_update(struct scheduler *scheduler, struct job *job)
{
    uint64_t number = UINT64_MAX;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
        if (reservation->kind == RESERVATION_WAITING)
            number = MIN(number, reservation->number);

    struct branch *leaf = job->account->queue->branch;
    struct waiter *waiter = g_hash_table_lookup(scheduler->waiters, job);
    if (leaf)
        leaf->waiters += (number != UINT64_MAX) - (waiter != NULL);
    if (number == UINT64_MAX) {
        if (waiter)
            list_remove(&waiter->link);
        g_hash_table_remove(scheduler->waiters, job);
        return;
    }
    if (!waiter) {
        waiter = g_new0(struct waiter, 1);
        waiter->job = job;
        g_hash_table_insert(scheduler->waiters, job, waiter);
    }
    waiter->number = number;
    insert_by_age(scheduler, waiter);
}

struct standing standing_of(const struct scheduler *scheduler, const struct job *job, enum access access)
{
    const struct waiter *waiter = waiter_of(scheduler, job);
    const struct job_settings *settings = &job->settings;
    return (struct standing){
        .job = job,
        .access = access,
        .preempted_for = reservation_tasks(job, RESERVATION_PREEMPTION),
        .seniority = waiter ? waiter->number : UINT64_MAX,
        .ends_at_ms = settings->time_limit_ms == NEVER
                          ? NEVER
                          : scheduler->model->now_ms + settings->time_limit_ms + settings->kill_grace_ms,
    };
}

struct claims waiter_claims_on(const struct node *node, uint64_t number)
{
    struct claims claims = {0};
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->kind == RESERVATION_PREEMPTION || reservation->number <= number)
            claims_add(&claims, reservation->job->request, reservation->tasks);
    return claims;
}

struct resources waiter_reserved_under(const struct scheduler *scheduler, const struct limit *limit, uint64_t number)
{
    struct resources reserved = limit->holdings->of[HOLDING_PREEMPTION];
    LIST_EACH(struct waiter, waiter, &scheduler->all_waiters, link)
        if (waiter->number <= number && limit_counts(limit, waiter->job))
            resources_add(&reserved, &waiter->job->request->resources,
                          reservation_tasks(waiter->job, RESERVATION_WAITING));
    return reserved;
}

struct ending {
    int64_t at_ms;
    const struct attempt *attempt;
};

static void note_ending(void *endings, struct attempt *attempt)
{
    struct ending ending = {attempt_ends_by_ms(attempt), attempt};
    if (ending.at_ms != NEVER)
        g_array_append_val(endings, ending);
}

static gint compare_endings(gconstpointer one, gconstpointer other)
{
    int64_t first = ((const struct ending *)one)->at_ms, second = ((const struct ending *)other)->at_ms;
    return (first > second) - (first < second);
}

int64_t waiter_node_free_at_ms(const struct node *node, const struct claims *claims, resource_set kinds)
{
    struct room room = room_now(node);
    if (room_holds(&room, claims, kinds))
        return 0;
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        note_ending(endings, attempt);
    g_array_sort(endings, compare_endings);
    for (guint at = 0; at < endings->len; at++) {
        const struct ending *ending = &g_array_index(endings, struct ending, at);
        room_give(&room, ending->attempt->request, ending->attempt->gpus, 1);
        if (room_holds(&room, claims, kinds))
            return ending->at_ms;
    }
    return NEVER;
}

static int64_t limit_free_at_ms(struct scheduler *scheduler, const struct limit *limit, const struct waiter *waiter)
{
    const struct job *job = waiter->job;
    struct resources usage = waiter_reserved_under(scheduler, limit, waiter->number - 1);
    resources_add(&usage, &limit->holdings->of[HOLDING_USED], 1);
    if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
        return 0;
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    limit_each_attempt(scheduler, limit, note_ending, endings);
    g_array_sort(endings, compare_endings);
    for (guint at = 0; at < endings->len; at++) {
        const struct ending *ending = &g_array_index(endings, struct ending, at);
        resources_add(&usage, &ending->attempt->request->resources, -1);
        if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
            return ending->at_ms;
    }
    return NEVER;
}

int64_t waiter_start_ms(struct scheduler *scheduler, struct waiter *waiter)
{
    if (waiter->start_version == scheduler->outlook_version)
        return waiter->start_ms;
    const struct job *job = waiter->job;
    int64_t start_ms = 0;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        if (reservation->kind != RESERVATION_WAITING || start_ms == NEVER)
            continue;
        struct claims claims = waiter_claims_on(reservation->node, reservation->number);
        int64_t free_at_ms = waiter_node_free_at_ms(reservation->node, &claims, job->request->asked);
        start_ms = MAX(start_ms, free_at_ms);
        scheduler->work += 20 + 4 * (uint64_t)reservation->node->attempt_count;
    }
    struct limits limits;
    limits_of(scheduler, job, &limits);
    for (int at = 0; at < limits.count && start_ms != NEVER; at++) {
        int64_t free_at_ms = limit_free_at_ms(scheduler, &limits.items[at], waiter);
        start_ms = MAX(start_ms, free_at_ms);
    }
    waiter->start_version = scheduler->outlook_version;
    return waiter->start_ms = start_ms;
}

void waiters_fix_starts(struct scheduler *scheduler)
{
    LIST_EACH(struct waiter, waiter, &scheduler->all_waiters, link)
        waiter_start_ms(scheduler, waiter);
}
