#include "service/scheduler/preemption/node_ranking.h"

#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/order/job_class.h"

/* Parts are small, so that a worker with a slow core or crowded nodes does not keep the others waiting. */
enum { MISSES_BEFORE_PRICING_ALL = 64, NODES_A_PART = 128 };

struct ranked_node {
    struct heap_link link;
    uint32_t slot;
    bool possible;
    struct victim_cost cost;
};

static GArray *victim_array(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct victim));
}

void node_ranking_begin(struct node_ranking *ranking, const struct job *job, struct spread *spread)
{
    *ranking = (struct node_ranking){.spread = spread,
                                     .ranked_nodes = g_array_new(FALSE, FALSE, sizeof(struct ranked_node)),
                                     .chosen = victim_array(),
                                     .scratch = victim_array()};
    grounds_measure_path(&ranking->before, job);
}

void node_ranking_end(struct node_ranking *ranking)
{
    heap_release(&ranking->cheapest);
    g_array_unref(ranking->ranked_nodes);
    g_array_unref(ranking->chosen);
    g_array_unref(ranking->scratch);
}

static bool costs_less(const struct heap_link *one, const struct heap_link *other)
{
    const struct ranked_node *first = (const struct ranked_node *)one, *second = (const struct ranked_node *)other;
    if (victim_cost_below(&first->cost, &second->cost))
        return true;
    return !victim_cost_below(&second->cost, &first->cost) && first->slot < second->slot;
}

static struct node *node_of(const struct node_ranking *ranking, const struct ranked_node *ranked)
{
    return ranking->search.cluster->nodes.entries[ranked->slot]->node;
}

static void price(const struct node_ranking *ranking, struct ranked_node *ranked, GArray *chosen, GArray *scratch)
{
    const struct victim_search *search = &ranking->search;
    const struct node *node = node_of(ranking, ranked);
    struct node_room empty = room_when_empty(node);
    occupancy_recount(&search->cluster->nodes.occupancies[ranked->slot], node);
    ranked->possible = room_lacks(&empty, search->job->request) < 0 &&
                       spread_headroom(ranking->spread, node) >= search->together &&
                       (search->together == 1 || room_copies(&empty, search->job->request) >= search->together) &&
                       !job_class_excludes(search->cluster->model, search->job, node) &&
                       victims_choose(search, node, chosen, scratch, &ranked->cost);
}

static void price_here(struct node_ranking *ranking, struct ranked_node *ranked)
{
    price(ranking, ranked, ranking->chosen, ranking->scratch);
    ranking->search.cluster->work += node_ranking_work_to_price(node_of(ranking, ranked));
}

static void price_part(void *argument, unsigned part)
{
    const struct node_ranking *ranking = argument;
    g_autoptr(GArray) chosen = victim_array();
    g_autoptr(GArray) scratch = victim_array();
    size_t count = ranking->ranked_nodes->len;
    for (size_t at = count * part / ranking->parts; at < count * (part + 1) / ranking->parts; at++)
        price(ranking, &g_array_index(ranking->ranked_nodes, struct ranked_node, at), chosen, scratch);
}

static void fill_heap(struct node_ranking *ranking)
{
    heap_release(&ranking->cheapest);
    for (guint at = 0; at < ranking->ranked_nodes->len; at++) {
        struct ranked_node *ranked = &g_array_index(ranking->ranked_nodes, struct ranked_node, at);
        ranked->link = (struct heap_link){0};
        if (ranked->possible)
            heap_place(&ranking->cheapest, &ranked->link, costs_less);
    }
}

static void price_all(struct node_ranking *ranking)
{
    struct cluster *cluster = ranking->search.cluster;
    guint count = ranking->ranked_nodes->len;
    ranking->parts = cluster_worker_count(cluster) > 1 ? MAX(count / NODES_A_PART, 1) : 1;
    cluster_run_in_parts(cluster, price_part, ranking, ranking->parts);
    cluster->work += 20 * (uint64_t)count +
                     10 * (uint64_t)cluster->model->root->live_tasks * count / MAX(cluster->nodes.node_count, 1);
    ranking->is_priced = true;
    fill_heap(ranking);
}

static int32_t lowest_evictable(const struct grounds *grounds, const struct occupancy *occupancy)
{
    const struct job_settings *own = &grounds->job->settings;
    int32_t lowest = occupancy->lowest_priority[own->tier];
    if (!grounds->priority || lowest >= own->priority)
        lowest = INT32_MAX;
    if (grounds->tier || grounds->guarantee || grounds->fair_share)
        lowest = MIN(lowest, occupancy->lowest_priority[TIER_PREEMPTIBLE]);
    return lowest;
}

/* Sets a cost that no choice of victims on the slot is below. False if there can be no such choice. */
static bool bound_cost(const struct victim_search *search, uint32_t slot, struct victim_cost *bound)
{
    const struct node_table *nodes = &search->cluster->nodes;
    const struct occupancy *occupancy = &nodes->occupancies[slot];
    if (occupancy->vacating || search->short_limits || node_table_fits(nodes, search->job->request, slot)) {
        *bound = (struct victim_cost){.top_priority = INT64_MIN};
        return true;
    }
    int64_t ran_ms = search->cluster->model->now_ms - occupancy->latest_ms;
    *bound = (struct victim_cost){lowest_evictable(&search->grounds, occupancy), 1,
                                  victim_work(ran_ms, occupancy->least_cpu)};
    return bound->top_priority != INT32_MAX;
}

/* Stops after `most`. */
static void list_nodes(struct node_ranking *ranking, guint most)
{
    struct cluster *cluster = ranking->search.cluster;
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, ranking->search.job->request, ranking->search.job->account->user);
    g_array_set_size(ranking->ranked_nodes, MIN(nodes->node_count, most + 64));
    struct ranked_node *ranked_nodes = (struct ranked_node *)(void *)ranking->ranked_nodes->data;
    guint count = 0;
    for (uint32_t word = 0; word < nodes->words && count < most; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, ranking->search.job->request, matches, word)) {
            ranked_nodes[count] = (struct ranked_node){.slot = word * 64 + (uint32_t)bit, .possible = true};
            count += bound_cost(&ranking->search, ranked_nodes[count].slot, &ranked_nodes[count].cost);
            cluster->work++;
        }
    }
    g_array_set_size(ranking->ranked_nodes, count);
}

struct node *node_ranking_cheapest(struct node_ranking *ranking)
{
    if (!ranking->is_current) {
        list_nodes(ranking, ranking->search.cluster->nodes.node_count);
        fill_heap(ranking);
        ranking->is_current = true;
        ranking->is_priced = false;
    }
    for (int misses = 1; ranking->cheapest.count > 0; misses++) {
        struct ranked_node *first = (struct ranked_node *)heap_first(&ranking->cheapest);
        heap_remove(&ranking->cheapest, &first->link, costs_less);
        price_here(ranking, first);
        if (first->possible)
            heap_place(&ranking->cheapest, &first->link, costs_less);
        if (heap_first(&ranking->cheapest) == &first->link)
            return node_of(ranking, first);
        if (misses >= MISSES_BEFORE_PRICING_ALL && !ranking->is_priced)
            price_all(ranking);
    }
    return NULL;
}

bool node_ranking_finds_any(struct node_ranking *ranking)
{
    list_nodes(ranking, MISSES_BEFORE_PRICING_ALL);
    for (guint at = 0; at < ranking->ranked_nodes->len; at++) {
        struct ranked_node *ranked = &g_array_index(ranking->ranked_nodes, struct ranked_node, at);
        price_here(ranking, ranked);
        if (ranked->possible)
            return true;
    }
    return ranking->ranked_nodes->len >= MISSES_BEFORE_PRICING_ALL && node_ranking_cheapest(ranking);
}
