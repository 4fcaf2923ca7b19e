#include "service/scheduler/placement/node_search.h"

#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/reservation/room_left.h"
#include "service/scheduler/state.h"

struct node_search {
    struct scheduler *scheduler;
    const struct reservation_view *view;
    const struct candidate_cache *cache;
    enum avoidance below; /* only nodes of a lesser aversion are taken */
};

/* The node must be available, and have enough free. */
static bool try_node(const struct node_search *search, struct node *node, struct placement *placement)
{
    const struct job *job = search->view->job;
    uint64_t gpus;
    if (job_class_avoidance(search->scheduler->model, job, node) >= search->below ||
        rules_check_job(job, node) != REFUSAL_NONE || spread_headroom(search->cache->spread, node) == 0 ||
        !room_left_admits(search->scheduler, search->view, node, &gpus))
        return false;
    *placement = (struct placement){node, gpus};
    return true;
}

static bool try_own_reservations(const struct node_search *search, struct placement *placement)
{
    const struct job *job = search->view->job;
    const struct node_table *nodes = &search->scheduler->nodes;
    if (!job->run)
        return false;
    LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job) {
        struct node *node = reservation->node;
        search->scheduler->work++;
        if (node_table_has(nodes, NODES_AVAILABLE, node->slot) && node_table_fits(nodes, job->request, node->slot) &&
            try_node(search, node, placement))
            return true;
    }
    return false;
}

enum among { AMONG_ALL, AMONG_PLAIN, AMONG_SCARCE };

static bool try_set(const struct node_search *search, enum node_set set, enum among among, struct placement *placement)
{
    struct node_table *nodes = &search->scheduler->nodes;
    const struct request *request = search->view->job->request;
    for (uint32_t word = 0; word < nodes->words; word++) {
        uint64_t bits = nodes->sets[set][word], scarce = nodes->sets[NODES_SCARCE][word];
        if (among != AMONG_ALL)
            bits &= among == AMONG_SCARCE ? scarce : ~scarce;
        search->scheduler->work += bits != 0;
        BITS_EACH(bit, bits ? bits & node_table_fitting(nodes, request, word) : 0)
            if (try_node(search, node_table_node(nodes, word, bit), placement))
                return true;
    }
    return false;
}

static bool try_best(const struct node_search *search, struct candidate_cache *cache, struct placement *placement,
                     bool needs_placement)
{
    return try_own_reservations(search, placement) ||
           candidates_find(search->scheduler, cache, needs_placement ? placement : NULL) ||
           (search->scheduler->nodes.reserved_count > 0 && try_set(search, NODES_RESERVED, AMONG_ALL, placement));
}

/* Shapes know nothing of one job's failures, so a node that the job likes better is the first that a scan finds. */
static bool try_first(const struct node_search *search, struct placement *placement)
{
    return try_own_reservations(search, placement) || try_set(search, NODES_AVAILABLE, AMONG_PLAIN, placement) ||
           try_set(search, NODES_AVAILABLE, AMONG_SCARCE, placement);
}

bool node_search_task(struct scheduler *scheduler, const struct reservation_view *view, struct candidate_cache *cache,
                      struct placement *placement)
{
    struct placement ignored, *found = placement ? placement : &ignored;
    struct node_search search = {scheduler, view, cache, AVOIDANCE_EXCLUDED};
    if (!job_class_avoids_nodes(view->job))
        return try_best(&search, cache, found, placement != NULL);
    if (!try_best(&search, cache, found, true))
        return false;
    do
        search.below = job_class_avoidance(scheduler->model, view->job, found->node);
    while (search.below > AVOIDANCE_NONE && try_first(&search, found));
    return search.below != AVOIDANCE_EXCLUDED;
}

static bool cluster_could_hold(const struct model *model, const struct job *job)
{
    /* A node that has shrunk uses more than it has, so only the whole capacity is a sure bound. */
    BITS_EACH(kind, job->request->asked)
        if (job->request->resources.amount[kind] * job_step(job) > model->capacity.amount[kind])
            return false;
    return true;
}

bool node_search_step(struct plan *plan, const struct reservation_view *view, struct job *job,
                      struct candidate_cache *cache)
{
    if (!cluster_could_hold(plan->scheduler->model, job))
        return false;
    guint first = plan->steps->len;
    for (uint32_t member = 0; member < job_step(job); member++) {
        struct placement placement;
        if (!node_search_task(plan->scheduler, view, cache, &placement)) {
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

bool cluster_could_host(struct scheduler *scheduler, const struct job *job)
{
    struct node_table *nodes = &scheduler->nodes;
    const uint64_t *matches = node_table_match(nodes, job->request, job->account->user);
    g_autoptr(spread_t) spread = job->settings.gang && job_live(job) == 0 ? spread_create(job) : NULL;
    int64_t wanted = job_step(job);
    for (uint32_t word = 0; word < nodes->words && wanted > 0; word++) {
        BITS_EACH(bit, nodes->sets[NODES_AVAILABLE][word] & matches[word]) {
            const struct node *node = node_table_node(nodes, word, bit);
            struct node_room room = room_when_empty(node);
            int64_t tasks = MIN(room_copies(&room, job->request), spread_headroom(spread, node));
            spread_count(spread, node, tasks);
            wanted -= tasks;
            scheduler->work += 4;
        }
    }
    return wanted <= 0;
}
