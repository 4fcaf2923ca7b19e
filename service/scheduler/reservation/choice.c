#include "service/scheduler/reservation/choice.h"

#include "service/model/task/suspect.h"
#include "service/scheduler/cluster/topology.h"

/* On a large cluster only so many suitable nodes are compared, beyond those that a gang needs. */
enum { NODES_COMPARED = 1024, DOMAINS_WORK_MAX = 3000000 };

/* The room that the node will have once everything has ended that ever will. */
static struct node_room room_beside_services(struct cluster *cluster, const struct node *node,
                                             struct foresight foresight)
{
    struct node_room room = room_when_empty(node);
    if (!node_table_endings(&cluster->nodes, node, &foresight)->has_services)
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

struct reservation_holder *choice_holder_in(const struct queue *leaf)
{
    const GPtrArray *holders = holders_within(leaf);
    return holders->len > 0 ? holders->pdata[0] : NULL;
}

/* Beside services, and other leaves' waiting reservations below that number. What a preemption holds will soon be tasks
 * like any, and a run of preemptions must not keep a job from reserving. */
static bool fits_under_limits(struct cluster *cluster, const struct job *job, uint64_t number)
{
    if (limits_check_running_jobs(job).type)
        return false;
    struct limits limits;
    limits_of(cluster, job, &limits);
    const struct reservation_holder *replaced = choice_holder_in(job->account->queue);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        struct resources reserved = holder_reserved_under(limit, number ? number - 1 : 0);
        resources_add(&reserved, &limit->holdings->of[HOLDING_PREEMPTION], -1);
        if (replaced && replaced->number < number && limit_counts(limit, replaced->job))
            request_add_to(&reserved, replaced->job->request,
                           -(int64_t)reservation_tasks(replaced->job, RESERVATION_WAITING));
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
    g_autoptr(spread_t) spread = topology_spread(cluster, job);
    LIST_EACH(struct reservation, own, &job->run->reservations, of_job) {
        struct claims claims = {0};
        LIST_EACH(struct reservation, other, &own->node->reservations, on_node)
            if (other->number <= own->number)
                claims_add(&claims, other->job->request, other->tasks);
        struct node_room room = room_beside_services(cluster, own->node, holder_foresight(cluster, job));
        cluster->work += 40 + 4 * (uint64_t)own->node->attempt_count;
        if (rules_check_job(job, own->node) != REFUSAL_NONE || suspect_is_barred(cluster->model, job, own->node) ||
            planned_drain_bars(job, own->node, cluster->model->now_ms) ||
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
    struct foresight foresight;
};

/* Without the waiting one of the job's own leaf, which it would replace. */
static struct claims claims_of_others(const struct reservation_search *choice, const struct node *node)
{
    struct claims claims = {0};
    LIST_EACH(struct reservation, other, &node->reservations, on_node)
        if (other->kind == RESERVATION_PREEMPTION || other->job->account->queue != choice->job->account->queue)
            claims_add(&claims, other->job->request, other->tasks);
    return claims;
}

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
    struct claims claims = choice->beside_reservations ? claims_of_others(choice, node) : (struct claims){0};
    claims_add(&claims, request, option->tasks + 1);
    room = room_beside_services(choice->cluster, node, choice->foresight);
    if (!room_holds(&room, &claims, request->asked))
        return false;

    struct foresight foresight = choice->foresight;
    option->free_at_ms = holder_node_free_at_ms(choice->cluster, node, &claims, request->asked, &foresight);
    if (option->free_at_ms != NEVER && planned_drain_bars(choice->job, node, option->free_at_ms))
        return false;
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
    if (choice->job->request->has_limit && job_step(choice->job) > 1)
        return G_MAXUINT;
    return job_step(choice->job) + (is_trial ? 0 : NODES_COMPARED);
}

static GArray *list_options(const struct reservation_search *choice, guint most)
{
    struct node_table *nodes = &choice->cluster->nodes;
    const uint64_t *matches = topology_match(choice->cluster, choice->job, choice->spread);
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

/* The options, with the job's next task or gang dealt out among them; NULL if it can never fit. Sets `whole` to when
 * the last of them is free, and what all must free. */
static GArray *deal(const struct reservation_search *choice, bool is_trial, struct reservation_option *whole)
{
    GArray *options = list_options(choice, most_options(choice, is_trial));
    struct heap soonest = {0};
    for (guint at = 0; at < options->len; at++)
        heap_place(&soonest, &g_array_index(options, struct reservation_option, at).link, is_sooner);

    uint32_t wanted = job_step(choice->job);
    while (wanted > 0 && soonest.count > 0) {
        struct reservation_option *option = (struct reservation_option *)heap_first(&soonest);
        heap_remove(&soonest, &option->link, is_sooner);
        if (spread_headroom(choice->spread, option->node) == 0)
            continue;
        option->tasks++;
        *whole = (struct reservation_option){.node = option->node,
                                             .free_at_ms = MAX(whole->free_at_ms, option->free_at_ms),
                                             .to_free = whole->to_free + option->to_free};
        spread_count(choice->spread, option->node, 1);
        if (--wanted > 0 && weigh(choice, option))
            heap_place(&soonest, &option->link, is_sooner);
    }
    heap_release(&soonest);
    for (guint at = 0; at < options->len; at++) {
        const struct reservation_option *option = &g_array_index(options, struct reservation_option, at);
        if (option->tasks > 0)
            spread_count(choice->spread, option->node, -(int64_t)option->tasks);
    }
    if (wanted > 0)
        g_clear_pointer(&options, g_array_unref);
    return options;
}

/* A gang with `same` is dealt out in each domain, and takes the one that is ready soonest. */
static GArray *deal_in_one_domain(const struct reservation_search *choice, bool is_trial)
{
    g_autoptr(GPtrArray) hosts = topology_hosts(choice->cluster, choice->job, choice->spread);
    struct reservation_option soonest = {0};
    GArray *best = NULL;
    uint64_t work_ends = choice->cluster->work + (is_trial ? 0 : DOMAINS_WORK_MAX);
    for (guint at = 0; at < hosts->len && !(best && choice->cluster->work >= work_ends); at++) {
        struct reservation_option whole = {0};
        domain_confine(hosts->pdata[at], choice->spread, choice->cluster->nodes.words);
        choice->cluster->work += 50 + choice->cluster->nodes.words;
        g_autoptr(GArray) options = deal(choice, is_trial, &whole);
        if (!options || (best && !is_sooner(&whole.link, &soonest.link)))
            continue;
        g_clear_pointer(&best, g_array_unref);
        best = g_steal_pointer(&options);
        soonest = whole;
    }
    return best;
}

/* A trial takes the first nodes that will do. */
static GArray *choose_nodes(struct cluster *cluster, const struct job *job, bool beside_reservations, bool is_trial)
{
    if (!fits_under_limits(cluster, job, beside_reservations ? UINT64_MAX : 0))
        return NULL;
    g_autoptr(spread_t) spread = topology_spread(cluster, job);
    struct reservation_search choice = {cluster, job, spread, beside_reservations, holder_foresight(cluster, job)};
    return job->request->has_same && job_step(job) > 1 ? deal_in_one_domain(&choice, is_trial)
                                                       : deal(&choice, is_trial, &(struct reservation_option){0});
}

bool choice_exists(struct cluster *cluster, const struct job *job, bool beside_reservations)
{
    g_autoptr(GArray) options = choose_nodes(cluster, job, beside_reservations, true);
    return options != NULL;
}

static void reserve_options(struct cluster *cluster, struct job *job, const GArray *options)
{
    const struct reservation_holder *replaced = choice_holder_in(job->account->queue);
    if (replaced)
        holder_release_reservations(cluster->model, replaced->job, false);
    for (guint at = 0; at < options->len; at++) {
        const struct reservation_option *option = &g_array_index(options, struct reservation_option, at);
        if (option->tasks == 0)
            continue;
        reservation_add(cluster->model, job, option->node, RESERVATION_WAITING, option->tasks);
        cluster->work += 200;
    }
    struct reservation_holder *holder = holder_of(cluster, job);
    holder->was_overdue = holder_is_overdue(cluster, job);
    holder_rest_from_rivals(cluster, holder);
}

bool choice_reserve(struct cluster *cluster, struct job *job)
{
    g_autoptr(GArray) options = choose_nodes(cluster, job, true, false);
    if (options)
        reserve_options(cluster, job, options);
    return options != NULL;
}

static int64_t all_free_at_ms(struct cluster *cluster, const struct job *job, const GArray *options)
{
    struct reservation_search choice = {cluster, job, .foresight = holder_foresight(cluster, job)};
    int64_t latest_ms = 0;
    for (guint at = 0; at < options->len; at++) {
        const struct reservation_option *option = &g_array_index(options, struct reservation_option, at);
        if (option->tasks == 0)
            continue;
        struct claims claims = claims_of_others(&choice, option->node);
        claims_add(&claims, job->request, option->tasks);
        int64_t free_at_ms =
            holder_node_free_at_ms(cluster, option->node, &claims, job->request->asked, &choice.foresight);
        latest_ms = MAX(latest_ms, free_at_ms);
    }
    return latest_ms;
}

void choice_reconsider(struct cluster *cluster, struct reservation_holder *holder)
{
    struct job *job = holder->job;
    g_autoptr(GArray) options = choose_nodes(cluster, job, true, false);
    if (options && all_free_at_ms(cluster, job, options) < holder_nodes_free_at_ms(cluster, holder))
        reserve_options(cluster, job, options);
}

/* Remembered, as it changes only with the node table. */
bool choice_can_be_hosted(struct cluster *cluster, struct job_class *job_class)
{
    if (job_class->hosted_layout != cluster->nodes.layout)
        job_class->can_be_hosted = topology_could_host(cluster, job_class_first(job_class));
    job_class->hosted_layout = cluster->nodes.layout;
    return job_class->can_be_hosted;
}

bool choice_is_open_to(const struct cluster *cluster, const struct queue *leaf)
{
    const struct reservation_holder *holder = choice_holder_in(leaf);
    return leaf->inherited.reserve_after_ms != NEVER && !(holder && holder_is_overdue(cluster, holder->job));
}

bool choice_is_eligible(struct cluster *cluster, struct job_class *job_class)
{
    return job_class->key.may_reserve && choice_is_open_to(cluster, job_class->key.account->queue) &&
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
