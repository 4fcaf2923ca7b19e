#include "service/scheduler/reservation/reserve.h"

#include <assert.h>

#include "service/model/task/suspect.h"
#include "service/scheduler/order/fair_share.h"
#include "service/scheduler/reservation/room_left.h"

enum {
    OVERDUE_AFTER_MS = 12 * 3600 * 1000,
    /* On a large cluster only so many suitable nodes are compared, beyond those that a gang needs. */
    NODES_COMPARED = 1024,
};

/* The room that the node will have once everything has ended that ever will. */
static struct node_room room_beside_services(const struct node *node)
{
    struct node_room room = room_when_empty(node);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (job_is_service(attempt->task->job) && attempt->stop_reason == REASON_NONE)
            room_give(&room, attempt->request, attempt->gpus, -1);
    return room;
}

static void add_if_service(void *usage, struct attempt *attempt)
{
    if (job_is_service(attempt->task->job) && attempt->stop_reason == REASON_NONE)
        resources_add(usage, &attempt->request->resources, 1);
}

/* Beside services, and the reservations below that number. */
static bool fits_under_limits(struct cluster *cluster, const struct job *job, uint64_t number)
{
    if (limits_check_running_jobs(job).type)
        return false;
    struct limits limits;
    limits_of(cluster, job, &limits);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        struct resources reserved = number ? holder_reserved_under(cluster, limit, number - 1) : (struct resources){0};
        struct resources usage = reserved;
        resources_add(&usage, &limit->holdings->of[HOLDING_USED], 1);
        if (limit_exceeded(limit, &usage, job->request, job_step(job)) < 0)
            continue;
        limit_each_attempt(cluster, limit, add_if_service, &reserved);
        if (limit_exceeded(limit, &reserved, job->request, job_step(job)) >= 0)
            return false;
    }
    return true;
}

bool reserve_still_fits(struct cluster *cluster, const struct reservation_holder *holder)
{
    const struct job *job = holder->job;
    g_autoptr(spread_t) spread = spread_create(job);
    LIST_EACH(struct reservation, own, &job->run->reservations, of_job) {
        struct claims claims = {0};
        LIST_EACH(struct reservation, other, &own->node->reservations, on_node)
            if (other->number <= own->number)
                claims_add(&claims, other->job->request, other->tasks);
        struct node_room room = room_beside_services(own->node);
        cluster->work += 20 + own->node->attempt_count;
        if (rules_check_job(job, own->node) != REFUSAL_NONE || suspect_is_barred(cluster->model, job, own->node) ||
            spread_headroom(spread, own->node) < own->tasks || !room_holds(&room, &claims, job->request->asked))
            return false;
        spread_count(spread, own->node, own->tasks);
    }
    return fits_under_limits(cluster, job, holder->number);
}

struct reservation_option {
    struct heap_link link;
    struct node *node;
    uint32_t tasks; /* chosen here so far */
    int64_t free_at_ms;
    double to_free;
};

struct reservation_search {
    struct cluster *cluster;
    const struct job *job;
    struct spread *spread;
    bool beside_reservations;
};

static bool is_sooner(const struct heap_link *one, const struct heap_link *other)
{
    const struct reservation_option *first = (const struct reservation_option *)one,
                                    *second = (const struct reservation_option *)other;
    if (first->free_at_ms != second->free_at_ms)
        return first->free_at_ms < second->free_at_ms;
    return first->to_free != second->to_free ? first->to_free < second->to_free
                                             : first->node->slot < second->node->slot;
}

/* Whether the node can ever take one more task, and if so how soon. */
static bool weigh(const struct reservation_search *choice, struct reservation_option *option)
{
    const struct node *node = option->node;
    const struct request *request = choice->job->request;
    struct node_room room = room_when_empty(node);
    choice->cluster->work += 4;
    if (room_lacks(&room, request) >= 0 || job_class_excludes(choice->cluster->model, choice->job, node))
        return false;
    choice->cluster->work += 20 + 5 * (uint64_t)node->attempt_count;
    struct claims claims = choice->beside_reservations ? holder_claims_on(node, UINT64_MAX) : (struct claims){0};
    claims_add(&claims, request, option->tasks + 1);
    room = room_beside_services(node);
    if (!room_holds(&room, &claims, request->asked))
        return false;

    option->free_at_ms = holder_node_free_at_ms(node, &claims, request->asked);
    option->to_free = 0;
    BITS_EACH(kind, request->asked) {
        int64_t lacking = claims.total.amount[kind] + node->used.amount[kind] - node->capacity.amount[kind];
        option->to_free += (double)MAX(lacking, 0) / (double)request->resources.amount[kind];
    }
    return true;
}

static GArray *list_options(const struct reservation_search *choice)
{
    struct node_table *nodes = &choice->cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, choice->job->request, choice->job->account->user);
    GArray *options = g_array_new(FALSE, FALSE, sizeof(struct reservation_option));
    /* A `limit` may rule out any number of the nodes that suit a first member. */
    guint most = choice->spread && job_step(choice->job) > 1 ? G_MAXUINT : NODES_COMPARED + job_step(choice->job);
    for (uint32_t word = 0; word < nodes->words && options->len < most; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, choice->job->request, matches, word)) {
            struct reservation_option option = {.node = node_table_node(nodes, word, bit)};
            if (spread_headroom(choice->spread, option.node) > 0 && weigh(choice, &option))
                g_array_append_val(options, option);
        }
    }
    return options;
}

/* The options, with the job's next task or gang dealt out among them; NULL if it can never fit. */
static GArray *choose_nodes(struct cluster *cluster, const struct job *job, bool beside_reservations)
{
    if (!fits_under_limits(cluster, job, beside_reservations ? UINT64_MAX : 0))
        return NULL;
    g_autoptr(spread_t) spread = spread_create(job);
    struct reservation_search choice = {cluster, job, spread, beside_reservations};
    GArray *options = list_options(&choice);
    struct heap soonest = {0};
    for (guint at = 0; at < options->len; at++)
        heap_place(&soonest, &g_array_index(options, struct reservation_option, at).link, is_sooner);

    uint32_t wanted = job_step(job);
    while (wanted > 0 && soonest.count > 0) {
        struct reservation_option *option = (struct reservation_option *)heap_first(&soonest);
        heap_remove(&soonest, &option->link, is_sooner);
        if (spread_headroom(spread, option->node) == 0)
            continue;
        option->tasks++;
        spread_count(spread, option->node, 1);
        if (--wanted > 0 && weigh(&choice, option))
            heap_place(&soonest, &option->link, is_sooner);
    }
    heap_release(&soonest);
    if (wanted > 0)
        g_clear_pointer(&options, g_array_unref);
    return options;
}

static bool could_reserve(struct cluster *cluster, const struct job *job, bool beside_reservations)
{
    g_autoptr(GArray) options = choose_nodes(cluster, job, beside_reservations);
    return options != NULL;
}

static bool reserve(struct cluster *cluster, struct job *job)
{
    assert(job->account->queue->order_group->holders == 0); /* a leaf has one waiting reservation at a time */
    g_autoptr(GArray) options = choose_nodes(cluster, job, true);
    for (guint at = 0; options && at < options->len; at++) {
        const struct reservation_option *option = &g_array_index(options, struct reservation_option, at);
        if (option->tasks > 0)
            reservation_add(cluster->model, job, option->node, RESERVATION_WAITING, option->tasks);
    }
    return options != NULL;
}

/* Remembered, as it changes only with the node table. */
static bool can_be_hosted(struct cluster *cluster, struct job_class *job_class)
{
    if (job_class->hosted_layout != cluster->nodes.layout)
        job_class->can_be_hosted = cluster_could_host(cluster, job_class_first(job_class));
    job_class->hosted_layout = cluster->nodes.layout;
    return job_class->can_be_hosted;
}

static bool is_above_share(const struct job_class *job_class)
{
    const struct queue *leaf = job_class->key.account->queue;
    BITS_EACH(kind, job_class->key.request->asked)
        if (leaf->all.of[HOLDING_USED].amount[kind] > leaf->order_group->fair_share.amount[kind])
            return true;
    return false;
}

static bool waits_for_resources(struct cluster *cluster, struct job_class *job_class)
{
    struct reservation_view view = reservation_view_of(cluster, job_class_first(job_class), ACCESS_PLAIN);
    return view.preempted_for == 0 && !room_left_check_limits(cluster, &view).type && can_be_hosted(cluster, job_class);
}

static bool must_yield(struct order *order, const struct job_class *job_class)
{
    struct cluster *cluster = order->cluster;
    fair_share_refresh(cluster);
    if (!is_above_share(job_class))
        return false;
    LIST_EACH(struct job_class, other, &order->all_classes, in_all) {
        cluster->work++;
        if (other->key.account->queue != job_class->key.account->queue && !is_above_share(other) &&
            waits_for_resources(cluster, other))
            return true;
    }
    return false;
}

static bool is_eligible(struct cluster *cluster, struct job_class *job_class)
{
    return job_class->key.may_reserve && job_class->key.account->queue->order_group->holders == 0 &&
           reservation_tasks(job_class_first(job_class), RESERVATION_PREEMPTION) == 0 &&
           can_be_hosted(cluster, job_class);
}

static enum probe_result probe(struct order *order, struct job_class *job_class, void *unused G_GNUC_UNUSED)
{
    bool may = is_eligible(order->cluster, job_class) && !must_yield(order, job_class) &&
               could_reserve(order->cluster, job_class_first(job_class), true);
    return may ? PROBE_YES : PROBE_NO;
}

/* The limit that the job's own tasks fill, or NULL. The end of any of them makes room for the next, so a reservation
 * would protect nothing, and would idle that much of a node for as long as the job lasts. */
static const struct limit *filled_by(const struct cluster *cluster, const struct job *job, struct limits *limits)
{
    struct resources own = {0};
    resources_add(&own, &job->request->resources, job_is_service(job) ? 0 : job_live(job));
    limits_of(cluster, job, limits);
    for (const struct limit *limit = limits->items; limit < limits->items + limits->count; limit++)
        if (limit_exceeded(limit, &own, job->request, job_step(job)) >= 0)
            return limit;
    return NULL;
}

/* The jobs behind one that fills a limit must not get ahead of it by reserving under that limit. */
static void pass_over_all_under(struct cluster *cluster, const struct queue *leaf, const struct limit *limit)
{
    LIST_EACH(struct job_class, job_class, &leaf->order_group->classes, in_leaf) {
        cluster->work++;
        if ((limit->kinds & job_class->key.request->asked) && limit_counts(limit, job_class_first(job_class)))
            order_deactivate(&job_class->entry, PASS_RESERVE);
    }
}

bool reserve_next(struct order *order)
{
    struct cluster *cluster = order->cluster;
    struct job_class *job_class = order_next(order, PASS_RESERVE, probe, NULL);
    if (!job_class)
        return false;
    struct limits limits;
    const struct limit *filled = filled_by(cluster, job_class_first(job_class), &limits);
    if (filled) {
        pass_over_all_under(cluster, job_class->key.account->queue, filled);
        return true;
    }
    job_class->key.account->queue->order_group->overdue_went_last = false;
    return reserve(cluster, job_class_first(job_class));
}

static int64_t unplaced_since_ms(const struct job *job)
{
    return MAX(job->ready_since_ms, job->run ? job->run->placed_at_ms : 0);
}

static bool has_gone_longer(const struct job *one, const struct job *other)
{
    if (unplaced_since_ms(one) != unplaced_since_ms(other))
        return unplaced_since_ms(one) < unplaced_since_ms(other);
    return one->id.counter < other->id.counter;
}

static struct job *longest_unplaced(struct cluster *cluster, const struct job_class *job_class)
{
    struct job *found = job_class_first(job_class);
    for (uint32_t at = 1; at < job_class->jobs.count; at++) {
        struct job *job = CONTAINER_OF(job_class->jobs.links[at], struct job, scheduling.in_class);
        found = has_gone_longer(job, found) ? job : found;
    }
    cluster->work += job_class->jobs.count;
    return found;
}

/* The overdue job that has gone longest without a placement, among the leaves whose next reservation is for one. */
static struct job *find_overdue(struct order *order, int64_t *next_overdue_ms)
{
    struct cluster *cluster = order->cluster;
    struct job *found = NULL;
    struct limits limits;
    int64_t now_ms = cluster->model->now_ms;
    LIST_EACH(struct job_class, job_class, &order->all_classes, in_all) {
        if (job_class->key.account->queue->order_group->overdue_went_last || !is_eligible(cluster, job_class))
            continue;
        struct job *job = longest_unplaced(cluster, job_class);
        int64_t due_ms = unplaced_since_ms(job) + OVERDUE_AFTER_MS;
        if (due_ms > now_ms)
            *next_overdue_ms = MIN(*next_overdue_ms, due_ms);
        else if ((!found || has_gone_longer(job, found)) && !filled_by(cluster, job, &limits) &&
                 could_reserve(cluster, job, false))
            found = job;
    }
    return found;
}

enum overdue_result reserve_overdue(struct order *order, int64_t *next_overdue_ms)
{
    struct job *job = find_overdue(order, next_overdue_ms);
    if (!job)
        return OVERDUE_NONE;
    if (!reserve(order->cluster, job))
        return OVERDUE_KEPT_OUT;
    job->account->queue->order_group->overdue_went_last = true;
    return OVERDUE_RESERVED;
}
