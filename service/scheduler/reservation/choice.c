#include "service/scheduler/reservation/choice.h"

#include <assert.h>

#include "service/model/task/suspect.h"

/* On a large cluster only so many suitable nodes are compared, beyond those that a gang needs. */
enum { NODES_COMPARED = 1024 };

/* The room that the node will have once everything has ended that ever will. */
static struct node_room room_beside_services(struct cluster *cluster, const struct node *node)
{
    struct node_room room = room_when_empty(node);
    if (!node_table_endings(&cluster->nodes, node)->has_services)
        return room;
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
        struct resources reserved = number ? holder_reserved_under(limit, number - 1) : (struct resources){0};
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

bool choice_still_fits(struct cluster *cluster, const struct reservation_holder *holder)
{
    const struct job *job = holder->job;
    g_autoptr(spread_t) spread = spread_create(job);
    LIST_EACH(struct reservation, own, &job->run->reservations, of_job) {
        struct claims claims = {0};
        LIST_EACH(struct reservation, other, &own->node->reservations, on_node)
            if (other->number <= own->number)
                claims_add(&claims, other->job->request, other->tasks);
        struct node_room room = room_beside_services(cluster, own->node);
        cluster->work += 40 + 4 * (uint64_t)own->node->attempt_count;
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
    choice->cluster->work += 50 + 15 * (uint64_t)node->attempt_count;
    struct claims claims = choice->beside_reservations ? holder_claims_on(node, UINT64_MAX) : (struct claims){0};
    claims_add(&claims, request, option->tasks + 1);
    room = room_beside_services(choice->cluster, node);
    if (!room_holds(&room, &claims, request->asked))
        return false;

    option->free_at_ms = holder_node_free_at_ms(choice->cluster, node, &claims, request->asked);
    option->to_free = 0;
    BITS_EACH(kind, request->asked) {
        int64_t lacking = claims.total.amount[kind] + node->used.amount[kind] - node->capacity.amount[kind];
        option->to_free += (double)MAX(lacking, 0) / (double)request->resources.amount[kind];
    }
    return true;
}

static guint most_options(const struct reservation_search *choice, bool is_trial)
{
    /* A `limit` may rule out any number of the nodes that suit a first member. */
    if (choice->spread && job_step(choice->job) > 1)
        return G_MAXUINT;
    return job_step(choice->job) + (is_trial ? 0 : NODES_COMPARED);
}

static GArray *list_options(const struct reservation_search *choice, guint most)
{
    struct node_table *nodes = &choice->cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, choice->job->request, choice->job->account->user);
    GArray *options = g_array_new(FALSE, FALSE, sizeof(struct reservation_option));
    for (uint32_t word = 0; word < nodes->words && options->len < most; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, choice->job->request, matches, word)) {
            struct reservation_option option = {.node = node_table_node(nodes, word, bit)};
            if (spread_headroom(choice->spread, option.node) > 0 && weigh(choice, &option))
                g_array_append_val(options, option);
        }
    }
    return options;
}

/* The options, with the job's next task or gang dealt out among them; NULL if it can never fit. A trial
 * takes the first nodes that will do. */
static GArray *choose_nodes(struct cluster *cluster, const struct job *job, bool beside_reservations, bool is_trial)
{
    if (!fits_under_limits(cluster, job, beside_reservations ? UINT64_MAX : 0))
        return NULL;
    g_autoptr(spread_t) spread = spread_create(job);
    struct reservation_search choice = {cluster, job, spread, beside_reservations};
    GArray *options = list_options(&choice, most_options(&choice, is_trial));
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

bool choice_exists(struct cluster *cluster, const struct job *job, bool beside_reservations)
{
    g_autoptr(GArray) options = choose_nodes(cluster, job, beside_reservations, true);
    return options != NULL;
}

bool choice_reserve(struct cluster *cluster, struct job *job)
{
    assert(job->account->queue->order_group->holders == 0); /* a leaf has one waiting reservation at a time */
    g_autoptr(GArray) options = choose_nodes(cluster, job, true, false);
    for (guint at = 0; options && at < options->len; at++) {
        const struct reservation_option *option = &g_array_index(options, struct reservation_option, at);
        if (option->tasks == 0)
            continue;
        reservation_add(cluster->model, job, option->node, RESERVATION_WAITING, option->tasks);
        cluster->work += 200;
    }
    return options != NULL;
}

/* Remembered, as it changes only with the node table. */
bool choice_can_be_hosted(struct cluster *cluster, struct job_class *job_class)
{
    if (job_class->hosted_layout != cluster->nodes.layout)
        job_class->can_be_hosted = cluster_could_host(cluster, job_class_first(job_class));
    job_class->hosted_layout = cluster->nodes.layout;
    return job_class->can_be_hosted;
}

bool choice_is_open_to(const struct queue *leaf)
{
    return leaf->inherited.reserve_after_ms != NEVER && leaf->order_group->holders == 0;
}

bool choice_is_eligible(struct cluster *cluster, struct job_class *job_class)
{
    return job_class->key.may_reserve && choice_is_open_to(job_class->key.account->queue) &&
           reservation_tasks(job_class_first(job_class), RESERVATION_PREEMPTION) == 0 &&
           choice_can_be_hosted(cluster, job_class);
}

const struct limit *choice_filled_limit(const struct cluster *cluster, const struct job *job, struct limits *limits)
{
    struct resources own = {0};
    resources_add(&own, &job->request->resources, job_is_service(job) ? 0 : job_live(job));
    limits_of(cluster, job, limits);
    for (const struct limit *limit = limits->items; limit < limits->items + limits->count; limit++)
        if (limit_exceeded(limit, &own, job->request, job_step(job)) >= 0)
            return limit;
    return NULL;
}
