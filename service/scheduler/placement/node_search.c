#include "service/scheduler/placement/node_search.h"

#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/order/job_class.h"
#include "service/scheduler/placement/image_locality.h"
#include "service/scheduler/placement/topology_search.h"
#include "service/scheduler/reservation/room_left.h"

/* A smaller gang is as quick to plan as to count room for. */
enum { COUNTED_GANG_LEAST = 4 };

struct node_search {
    struct cluster *cluster;
    const struct reservation_view *view;
    const struct candidate_cache *cache;
    enum avoidance below; /* only nodes of a lesser avoidance are taken */
};

/* The node must be available, and have enough free. */
static bool try_node(const struct node_search *search, struct node *node, struct placement *placement)
{
    const struct job *job = search->view->job;
    uint64_t gpus;
    if (job_class_avoidance(search->cluster->model, job, node) >= search->below ||
        planned_drain_bars(job, node, search->cluster->model->now_ms) || rules_check_job(job, node) != REFUSAL_NONE ||
        spread_headroom(search->cache->spread, node) == 0 ||
        !room_left_admits(search->cluster, search->view, node, &gpus))
        return false;
    *placement = (struct placement){node, gpus};
    return true;
}

static bool try_own_reservations(const struct node_search *search, struct placement *placement)
{
    const struct job *job = search->view->job;
    const struct node_table *nodes = &search->cluster->nodes;
    if (!job->run)
        return false;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        struct node *node = reservation->node;
        search->cluster->work++;
        if (node_table_has(nodes, NODES_AVAILABLE, node->slot) && node_table_fits(nodes, job->request, node->slot) &&
            try_node(search, node, placement))
            return true;
    }
    return false;
}

enum among { AMONG_ALL, AMONG_PLAIN, AMONG_SCARCE };

static bool try_set(const struct node_search *search, enum node_set set, enum among among, struct placement *placement)
{
    struct node_table *nodes = &search->cluster->nodes;
    const struct request *request = search->view->job->request;
    const uint64_t *confinement = spread_confinement(search->cache->spread);
    for (uint32_t word = 0; word < nodes->words; word++) {
        uint64_t bits = nodes->sets[set][word], scarce = nodes->sets[NODES_SCARCE][word];
        if (confinement)
            bits &= confinement[word];
        if (among != AMONG_ALL)
            bits &= among == AMONG_SCARCE ? scarce : ~scarce;
        search->cluster->work += bits != 0;
        BITS_EACH(bit, bits ? bits & node_table_fitting(nodes, request, word) : 0)
            if (try_node(search, node_table_node(nodes, word, bit), placement))
                return true;
    }
    return false;
}

static bool try_candidates(const struct node_search *search, struct candidate_cache *cache, bool skips_planned,
                           struct placement *placement)
{
    if (!candidates_find(search->cluster, cache, skips_planned, placement))
        return false;
    if (cache->request->needs_images && placement)
        image_locality_improve(search->cluster, search->view->job, cache, placement);
    return true;
}

/* A cache serves jobs with any time limit. So a task that would outlast some planned drain is scored only on the nodes
 * without one, and failing those it takes the first whose drain is late enough. */
static bool try_unreserved(const struct node_search *search, struct candidate_cache *cache, struct placement *placement,
                           bool needs_placement)
{
    struct cluster *cluster = search->cluster;
    struct placement *scored = needs_placement ? placement : NULL;
    if (cluster->nodes.planned_count == 0)
        return try_candidates(search, cache, false, scored);
    struct planned_span drains = node_table_planned(&cluster->nodes);
    int64_t end_ms = planned_drain_end_ms(search->view->job, cluster->model->now_ms);
    if (try_candidates(search, cache, end_ms > drains.first_ms, scored))
        return true;
    return end_ms > drains.first_ms && end_ms <= drains.last_ms &&
           (try_set(search, NODES_PLANNED, AMONG_PLAIN, placement) ||
            try_set(search, NODES_PLANNED, AMONG_SCARCE, placement));
}

static bool try_best(const struct node_search *search, struct candidate_cache *cache, struct placement *placement,
                     bool needs_placement)
{
    return try_own_reservations(search, placement) || try_unreserved(search, cache, placement, needs_placement) ||
           (search->cluster->nodes.reserved_count > 0 && try_set(search, NODES_RESERVED, AMONG_ALL, placement));
}

/* Candidate caches know nothing of one job's failures, so a node that the job likes better is the first that a scan
 * finds. */
static bool try_first(const struct node_search *search, struct placement *placement)
{
    return try_own_reservations(search, placement) || try_set(search, NODES_AVAILABLE, AMONG_PLAIN, placement) ||
           try_set(search, NODES_AVAILABLE, AMONG_SCARCE, placement);
}

static bool find_node(struct cluster *cluster, const struct reservation_view *view, struct candidate_cache *cache,
                      struct placement *placement)
{
    struct placement ignored, *found = placement ? placement : &ignored;
    struct node_search search = {cluster, view, cache, AVOIDANCE_EXCLUDED};
    if (!job_class_avoids_nodes(view->job))
        return try_best(&search, cache, found, placement != NULL);
    if (!try_best(&search, cache, found, true))
        return false;
    do
        search.below = job_class_avoidance(cluster->model, view->job, found->node);
    while (search.below > AVOIDANCE_NONE && try_first(&search, found));
    return search.below != AVOIDANCE_EXCLUDED;
}

/* A cache's candidates are those of one confinement. */
static void confine_to_own(struct cluster *cluster, const struct job *job, struct candidate_cache *cache,
                           bool also_near)
{
    if (topology_confine_to_own(cluster, job, cache->spread, also_near))
        candidates_forget(cache);
}

/* Within the spread's confinement. False if no domain will do. */
static bool confine_to_best(struct cluster *cluster, const struct reservation_view *view, struct candidate_cache *cache)
{
    g_autoptr(domain_t) best = topology_search_choose(cluster, view, cache->spread);
    if (best && domain_confine(best, cache->spread, cluster->nodes.words))
        candidates_forget(cache);
    return best != NULL;
}

/* Most tasks join the job's others, which takes no survey. */
static bool find_node_by_topology(struct cluster *cluster, const struct reservation_view *view,
                                  struct candidate_cache *cache, struct placement *placement)
{
    const struct job *job = view->job;
    if (spread_tasks(cache->spread) > 0 && !job_class_avoids_nodes(job)) {
        if (!spread_recall(cache->spread))
            confine_to_own(cluster, job, cache, true);
        spread_remember(cache->spread);
        if (find_node(cluster, view, cache, placement))
            return true;
    }
    confine_to_own(cluster, job, cache, false);
    if (placement && confine_to_best(cluster, view, cache) && find_node(cluster, view, cache, placement))
        return true;
    confine_to_own(cluster, job, cache, false);
    return find_node(cluster, view, cache, placement);
}

bool node_search_task(struct cluster *cluster, const struct reservation_view *view, struct candidate_cache *cache,
                      struct placement *placement)
{
    if (!view->job->request->has_topology)
        return find_node(cluster, view, cache, placement);
    bool found = find_node_by_topology(cluster, view, cache, placement);
    spread_unconfine(cache->spread);
    return found;
}

static bool capacity_could_hold(const struct model *model, const struct job *job)
{
    /* A node that has shrunk uses more than it has, so only the whole capacity is a sure bound. */
    BITS_EACH(kind, job->request->asked)
        if (job->request->resources.amount[kind] * job_step(job) > model->capacity.amount[kind])
            return false;
    return true;
}

/* Counts the members that each node has room for by itself, reservations aside. That takes one look at each node,
 * where a plan compares the nodes anew for each member before it finds that the last has no room. */
static bool nodes_could_hold(struct cluster *cluster, const struct job *job, const struct spread *spread)
{
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, job->request, job->account->user);
    int64_t wanted = job_step(job);
    for (uint32_t word = 0; word < nodes->words && wanted > 0; word++) {
        uint64_t bits = node_table_feasible(nodes, job->request, matches, word);
        cluster->work += 2;
        BITS_EACH(bit, bits ? bits & node_table_fitting(nodes, job->request, word) : 0) {
            const struct node *node = node_table_node(nodes, word, bit);
            struct node_room room = room_now(node);
            if (!planned_drain_bars(job, node, cluster->model->now_ms))
                wanted -= MIN(room_copies(&room, job->request), spread_headroom(spread, node));
            cluster->work += 10;
        }
    }
    return wanted <= 0;
}

static bool plan_members(struct plan *plan, const struct reservation_view *view, struct job *job,
                         struct candidate_cache *cache)
{
    guint first = plan->steps->len;
    for (uint32_t member = 0; member < job_step(job); member++) {
        struct placement placement;
        if (!(job_step(job) > 1 ? find_node : node_search_task)(plan->cluster, view, cache, &placement)) {
            for (guint at = first; at < plan->steps->len; at++)
                spread_count(cache->spread, plan_step(plan, at)->node, -1);
            if (cache->spread && member > 0)
                candidates_forget(cache);
            plan_abandon(plan, first);
            return false;
        }
        plan_place(plan, job, placement.node, placement.gpus);
        spread_count(cache->spread, placement.node, 1);
    }
    return true;
}

/* Under `limit`s that cross, a survey may promise room that a plan does not find, and `near` must not wait for that. */
static bool plan_gang_by_topology(struct plan *plan, const struct reservation_view *view, struct job *job,
                                  struct candidate_cache *cache)
{
    bool fits = confine_to_best(plan->cluster, view, cache);
    if (fits && !plan_members(plan, view, job, cache)) {
        confine_to_own(plan->cluster, job, cache, false);
        fits = plan_members(plan, view, job, cache);
    }
    spread_unconfine(cache->spread);
    return fits;
}

bool node_search_step(struct plan *plan, const struct reservation_view *view, struct job *job,
                      struct candidate_cache *cache)
{
    if (!capacity_could_hold(plan->cluster->model, job))
        return false;
    if (job_step(job) > 1 && job->request->has_topology)
        return plan_gang_by_topology(plan, view, job, cache);
    return (job_step(job) < COUNTED_GANG_LEAST || nodes_could_hold(plan->cluster, job, cache->spread)) &&
           plan_members(plan, view, job, cache);
}
