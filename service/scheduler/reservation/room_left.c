#include "service/scheduler/reservation/room_left.h"

static bool awaits(const struct reservation *reservation, const struct attempt *attempt)
{
    for (guint at = 0; reservation->victims && at < reservation->victims->len; at++)
        if (id_equal(g_array_index(reservation->victims, struct id, at), attempt->id))
            return true;
    return false;
}

/* One preemptor does not wait for another's victims: the other will have their room. */
static void count_victims_of_others(struct node_room *room, const struct reservation *own)
{
    const struct node *node = own->node;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node) {
        if (attempt->stop_reason == REASON_NONE || awaits(own, attempt))
            continue;
        LIST_EACH(struct reservation, other, &node->reservations, on_node) {
            if (awaits(other, attempt)) {
                room_give(room, attempt->request, attempt->gpus, 1);
                break;
            }
        }
    }
}

struct node_room room_left_at_start(struct cluster *cluster, struct reservation_holder *holder, struct node_room room,
                                    const struct node *node)
{
    int64_t start_ms = holder_start_ms(cluster, holder);
    struct foresight foresight = holder_foresight(cluster, holder->job);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (ending_of(attempt, &foresight) <= start_ms)
            room_give(&room, attempt->request, attempt->gpus, 1);
    return room;
}

/* The holder's start must be up to date. */
static bool outlasts_start(const struct reservation_view *view, const struct reservation_holder *holder)
{
    return (holder->foresight.basis == ENDING_BY_LIMIT ? view->ends_by_ms : view->expected_end_ms) > holder->start_ms;
}

/* `room` is what the task would leave. */
static bool leaves_enough(struct cluster *cluster, const struct reservation_view *view, const struct node *node,
                          const struct node_room *room)
{
    resource_set kinds = view->job->request->asked;
    struct claims closed = {0};
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node) {
        if (!reservation_view_yields_to(view, reservation))
            continue;
        struct reservation_holder *holder = view->access == ACCESS_BACKFILL && reservation->kind == RESERVATION_WAITING
                                                ? holder_of(cluster, reservation->job)
                                                : NULL;
        int64_t start_ms = holder ? holder_start_ms(cluster, holder) : NEVER;
        if (start_ms == NEVER) {
            claims_add(&closed, reservation->job->request, reservation->tasks);
        } else if (outlasts_start(view, holder)) {
            struct node_room then = room_left_at_start(cluster, holder, *room, node);
            struct claims claims = holder_claims_on(node, reservation->number);
            cluster->work += node->attempt_count;
            if (!room_holds(&then, &claims, kinds))
                return false;
        }
    }
    return room_holds(room, &closed, kinds);
}

/* Shared devices that are equally full now may differ in when they are freed, and for whom. */
static int add_equal_devices(const struct node_room *room, uint64_t choices[GPU_DEVICES_MAX], int count)
{
    int total = count;
    for (int choice = 0; choice < count; choice++) {
        int free = room->gpu_free[__builtin_ctzll(choices[choice])];
        BITS_EACH(device, free < GPU_WHOLE ? room->devices & ~choices[choice] : 0)
            if (room->gpu_free[device] == free)
                choices[total++] = UINT64_C(1) << device;
    }
    return total;
}

bool room_left_admits(struct cluster *cluster, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus)
{
    const struct request *request = view->job->request;
    struct node_room room = room_now(node);
    uint64_t choices[GPU_DEVICES_MAX];
    int count = room_gpu_choices(&room, request, choices);
    if (request->resources.amount[RESOURCE_GPU] % GPU_WHOLE != 0 && !room.mix)
        count = add_equal_devices(&room, choices, count);
    const struct reservation *own =
        view->preempted_for ? reservation_find(view->job, node, RESERVATION_PREEMPTION) : NULL;
    if (own && node->reservations.next != node->reservations.previous)
        count_victims_of_others(&room, own);

    for (int choice = 0; choice < count; choice++) {
        cluster->work += 10;
        room_give(&room, request, choices[choice], -1);
        if (leaves_enough(cluster, view, node, &room)) {
            *gpus = choices[choice];
            return true;
        }
        room_give(&room, request, choices[choice], 1);
    }
    return false;
}

/* What is used, and what the preemption reservations of others still need. */
static struct resources committed(const struct limit *limit, const struct reservation_view *view)
{
    const struct resources *of = limit->holdings->of;
    struct resources usage = of[HOLDING_USED];
    int64_t own = MIN(view->preempted_for, job_step(view->job));
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        int64_t reserved = of[HOLDING_PREEMPTION].amount[kind];
        /* One preemptor does not wait for another's victims: the other will have their room. */
        if (own > 0)
            reserved -= own * view->job->request->resources.amount[kind] + of[HOLDING_STOPPING].amount[kind];
        usage.amount[kind] += MAX(reserved, 0);
    }
    return usage;
}

struct usage_at_time {
    int64_t by_ms;
    struct foresight foresight;
    struct resources *usage;
};

static void release_if_ended(void *context, struct attempt *attempt)
{
    const struct usage_at_time *release = context;
    if (ending_of(attempt, &release->foresight) <= release->by_ms)
        resources_add(release->usage, &attempt->request->resources, -1);
}

void room_left_release_by_start(struct cluster *cluster, struct reservation_holder *holder, const struct limit *limit,
                                struct resources *usage)
{
    struct usage_at_time release = {holder_start_ms(cluster, holder), holder_foresight(cluster, holder->job), usage};
    limit_each_attempt(cluster, limit, release_if_ended, &release);
}

static void add_reserved(struct resources *usage, const struct reservation_holder *holder)
{
    resources_add(usage, &holder->job->request->resources, reservation_tasks(holder->job, RESERVATION_WAITING));
}

static bool is_in_the_way(const struct limit *limit, const struct reservation_view *view,
                          const struct reservation_holder *holder)
{
    return reservation_view_yields_to_holder(view, holder->number) && limit_counts(limit, holder->job);
}

/* Whether the task leaves each holder its share of the limit at its start. `usage` is without the holders. */
static bool backfills(struct cluster *cluster, const struct limit *limit, const struct reservation_view *view,
                      const struct resources *usage)
{
    struct resources waiting = {0}, without_start = {0};
    const GPtrArray *holders = holders_within(limit->queue);
    for (guint at = 0; at < holders->len; at++) {
        struct reservation_holder *holder = holders->pdata[at];
        if (!is_in_the_way(limit, view, holder))
            continue;
        add_reserved(&waiting, holder);
        int64_t start_ms = holder_start_ms(cluster, holder);
        if (start_ms == NEVER) {
            add_reserved(&without_start, holder);
        } else if (outlasts_start(view, holder)) {
            struct resources then = *usage;
            room_left_release_by_start(cluster, holder, limit, &then);
            if (limit_exceeded_beside(limit, then, &waiting, view->job->request, job_step(view->job)) >= 0)
                return false;
        }
    }
    return limit_exceeded_beside(limit, *usage, &without_start, view->job->request, job_step(view->job)) < 0;
}

static struct resources waiting_in_the_way(const struct limit *limit, const struct reservation_view *view)
{
    if (view->seniority == UINT64_MAX && reservation_view_yields_to_holder(view, 0))
        return limit->holdings->of[HOLDING_WAITING];
    struct resources waiting = {0};
    const GPtrArray *holders = holders_within(limit->queue);
    for (guint at = 0; at < holders->len; at++)
        if (is_in_the_way(limit, view, holders->pdata[at]))
            add_reserved(&waiting, holders->pdata[at]);
    return waiting;
}

static struct obstacle check(struct cluster *cluster, const struct limit *limit, const struct reservation_view *view)
{
    struct resources usage = committed(limit, view), waiting = waiting_in_the_way(limit, view);
    int kind = limit_exceeded_beside(limit, usage, &waiting, view->job->request, job_step(view->job));
    if (kind < 0 || (view->access == ACCESS_BACKFILL && backfills(cluster, limit, view, &usage)))
        return (struct obstacle){0};
    int64_t used = limit->holdings->of[HOLDING_USED].amount[kind];
    return (struct obstacle){limit->type,
                             limit->queue,
                             limit->account,
                             (unsigned)kind,
                             limit->amounts->amount[kind],
                             used,
                             usage.amount[kind] + waiting.amount[kind] - used};
}

struct obstacle room_left_check_limits(struct cluster *cluster, const struct reservation_view *view)
{
    struct obstacle obstacle = limits_check_running_jobs(view->job);
    struct limits limits;
    limits_of(cluster, view->job, &limits);
    for (int at = 0; at < limits.count && !obstacle.type; at++)
        obstacle = check(cluster, &limits.items[at], view);
    cluster->work += 2 + 5 * (uint64_t)limits.count;
    return obstacle;
}
