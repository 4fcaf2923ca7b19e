#include "service/scheduler/preemption/node_ranking.h"

#include <stdlib.h>
#include <string.h>

#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/order/job_class.h"

/* Parts are small, so that a worker with a slow core or crowded nodes does not keep the others waiting. */
enum { MISSES_BEFORE_PRICING_ALL = 64, NODES_A_PART = 128 };
/* For the nodes that are priced together. A quarter as much may go on single ones first. */
enum { PRICING_WORK_MAX = 3000000 };
/* Where the limits alone take more victims than this, the node adds little to the cost, and is dear to price. */
enum { RELIEF_COMPARED_MAX = 1024 };

struct ranked_node {
    struct heap_link link;
    uint32_t slot;
    bool possible;
    uint64_t work; /* that its last pricing took; 0 before the first */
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
    g_free(ranking->outranked);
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
    g_array_set_size(scratch, 0);
    occupancy_recount(&search->cluster->nodes.occupancies[ranked->slot], node);
    ranked->possible = room_lacks(&empty, search->job->request) < 0 &&
                       spread_headroom(ranking->spread, node) >= search->together &&
                       (search->together == 1 || room_copies(&empty, search->job->request) >= search->together) &&
                       !job_class_excludes(search->cluster->model, search->job, node) &&
                       !planned_drain_bars_eviction(search->cluster->model, search->job, node) &&
                       victims_choose(search, node, chosen, scratch, &ranked->cost);
    ranked->work =
        node_ranking_work_to_price(node) + (search->relief ? RELIEF_PRICING_WORK * (uint64_t)scratch->len : 0);
}

static uint64_t likely_work(const struct node_ranking *ranking, const struct ranked_node *ranked)
{
    const GArray *relief = ranking->search.relief;
    return node_ranking_work_to_price(node_of(ranking, ranked)) +
           (relief ? RELIEF_PRICING_WORK * (uint64_t)relief->len : 0);
}

static void price_here(struct node_ranking *ranking, struct ranked_node *ranked)
{
    price(ranking, ranked, ranking->chosen, ranking->scratch);
    ranking->search.cluster->work += ranked->work;
}

struct pricing {
    const struct node_ranking *ranking;
    GPtrArray *ranked_nodes;
    unsigned parts;
};

static void price_part(void *argument, unsigned part)
{
    const struct pricing *pricing = argument;
    g_autoptr(GArray) chosen = victim_array();
    g_autoptr(GArray) scratch = victim_array();
    size_t count = pricing->ranked_nodes->len;
    for (size_t at = count * part / pricing->parts; at < count * (part + 1) / pricing->parts; at++)
        price(pricing->ranking, pricing->ranked_nodes->pdata[at], chosen, scratch);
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
    ranking->search.cluster->work += 3 * (uint64_t)ranking->ranked_nodes->len;
}

static void price_together(struct node_ranking *ranking)
{
    struct cluster *cluster = ranking->search.cluster;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (uint64_t work = 0; ranking->cheapest.count > 0 && work < PRICING_WORK_MAX;) {
        struct ranked_node *first = (struct ranked_node *)heap_first(&ranking->cheapest);
        heap_remove(&ranking->cheapest, &first->link, costs_less);
        g_ptr_array_add(chosen, first);
        work += likely_work(ranking, first);
    }
    struct pricing pricing = {ranking, chosen, MAX(chosen->len / NODES_A_PART, 1)};
    cluster_run_in_parts(cluster, price_part, &pricing, pricing.parts);
    for (guint at = 0; at < chosen->len; at++)
        cluster->work += 10 + ((const struct ranked_node *)chosen->pdata[at])->work;
    for (guint at = 0; at < ranking->ranked_nodes->len; at++) {
        struct ranked_node *ranked = &g_array_index(ranking->ranked_nodes, struct ranked_node, at);
        if (ranked->work == 0)
            ranked->cost.top_priority = INT64_MAX;
    }
    ranking->is_priced = true;
    fill_heap(ranking);
}

/* A node's lowest priority may be another user's, so the job's own user is asked where its tasks are. With more of
 * them than nodes, that would cost more than it saves. */
static uint64_t *find_outranked(struct cluster *cluster, const struct job *job)
{
    uint64_t *slots = g_new0(uint64_t, cluster->nodes.words), tasks = 0;
    LIST_EACH(struct job_run, run, &job->account->busy_jobs, busy) {
        cluster->work += 4;
        if (!grounds_outranks(job, run->job))
            continue;
        tasks += run->live;
        if (tasks > cluster->nodes.node_count)
            return memset(slots, UINT8_MAX, cluster->nodes.words * sizeof *slots);
        cluster->work += 4 * (uint64_t)run->live;
        LIST_EACH(struct attempt, attempt, &run->attempts, of_job)
            slots[attempt->node->slot / 64] |= UINT64_C(1) << attempt->node->slot % 64;
    }
    return slots;
}

static bool has_outranked(struct node_ranking *ranking, uint32_t slot)
{
    if (!ranking->outranked)
        ranking->outranked = find_outranked(ranking->search.cluster, ranking->search.job);
    return ranking->outranked[slot / 64] >> slot % 64 & 1;
}

int32_t node_ranking_lowest_evictable(struct node_ranking *ranking, uint32_t slot)
{
    const struct grounds *grounds = &ranking->search.grounds;
    const struct occupancy *occupancy = &ranking->search.cluster->nodes.occupancies[slot];
    const struct job_settings *own = &grounds->job->settings;
    int32_t lowest = grounds_reach_others(grounds) ? occupancy->lowest_priority[TIER_PREEMPTIBLE] : INT32_MAX;
    int32_t in_own_tier = occupancy->lowest_priority[own->tier];
    if (grounds->priority && in_own_tier < MIN(lowest, own->priority) && has_outranked(ranking, slot))
        return in_own_tier;
    return lowest;
}

/* Whether anything on the slot is vacating, or might be a victim. Cheap, and never wrongly false. */
static bool may_free(struct node_ranking *ranking, uint32_t slot)
{
    return ranking->search.cluster->nodes.occupancies[slot].vacating ||
           node_ranking_lowest_evictable(ranking, slot) != INT32_MAX;
}

struct node_room node_ranking_most_offered(struct node_ranking *ranking, const struct node *node)
{
    const struct victim_search *search = &ranking->search;
    struct node_room room = room_now(node);
    search->cluster->work += 8;
    if (!may_free(ranking, node->slot))
        return room;
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (attempt_is_vacating(attempt) || grounds_against_attempt(&search->grounds, attempt))
            room_give(&room, attempt->request, attempt->gpus, 1);
    search->cluster->work += 10 * (uint64_t)node->attempt_count;
    return room;
}

/* Sets a cost that no choice of victims on the slot is below. False if there can be no such choice. */
static bool bound_cost(struct node_ranking *ranking, uint32_t slot, struct victim_cost *bound)
{
    const struct victim_search *search = &ranking->search;
    const struct node_table *nodes = &search->cluster->nodes;
    const struct occupancy *occupancy = &nodes->occupancies[slot];
    if (occupancy->vacating || node_table_fits(nodes, search->job->request, slot)) {
        *bound = (struct victim_cost){.top_priority = INT64_MIN};
        return true;
    }
    int64_t ran_ms = search->cluster->model->now_ms - occupancy->latest_ms;
    *bound = (struct victim_cost){node_ranking_lowest_evictable(ranking, slot), 1,
                                  victim_work(ran_ms, occupancy->least_cpu)};
    return bound->top_priority != INT32_MAX;
}

/* Stops after `most`. */
static void list_nodes(struct node_ranking *ranking, guint most)
{
    struct cluster *cluster = ranking->search.cluster;
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = topology_match(cluster, ranking->search.job, ranking->spread);
    guint matching = 0;
    for (uint32_t word = 0; word < nodes->words; word++)
        matching += (guint)__builtin_popcountll(matches[word]);
    g_array_set_size(ranking->ranked_nodes, MIN(matching, most + 64));
    struct ranked_node *ranked_nodes = (struct ranked_node *)(void *)ranking->ranked_nodes->data;
    guint count = 0;
    for (uint32_t word = 0; word < nodes->words && count < most; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, ranking->search.job->request, matches, word)) {
            ranked_nodes[count] = (struct ranked_node){.slot = word * 64 + (uint32_t)bit, .possible = true};
            count += bound_cost(ranking, ranked_nodes[count].slot, &ranked_nodes[count].cost);
            cluster->work++;
        }
    }
    g_array_set_size(ranking->ranked_nodes, count);
}

static int compare_slots(const void *slot, const void *ranked)
{
    uint32_t first = *(const uint32_t *)slot, second = ((const struct ranked_node *)ranked)->slot;
    return (first > second) - (first < second);
}

/* A node with a victim on it is listed, unless the rules keep the job off it. */
void node_ranking_reconsider(struct node_ranking *ranking, const struct node *node)
{
    struct ranked_node *ranked =
        bsearch(&node->slot, ranking->ranked_nodes->data, ranking->ranked_nodes->len, sizeof *ranked, compare_slots);
    ranking->search.cluster->work += 20;
    if (!ranked)
        return;
    ranked->possible = true;
    ranked->cost = (struct victim_cost){.top_priority = INT64_MIN};
    heap_place(&ranking->cheapest, &ranked->link, costs_less);
}

struct node *node_ranking_cheapest(struct node_ranking *ranking)
{
    if (!ranking->is_current) {
        list_nodes(ranking, ranking->search.cluster->nodes.node_count);
        fill_heap(ranking);
        ranking->is_current = true;
        ranking->is_priced = false;
    }
    uint64_t work_ends = ranking->search.cluster->work + PRICING_WORK_MAX / 4;
    bool takes_the_first = ranking->search.relief && ranking->search.relief->len > RELIEF_COMPARED_MAX;
    for (int misses = 1; ranking->cheapest.count > 0; misses++) {
        struct ranked_node *first = (struct ranked_node *)heap_first(&ranking->cheapest);
        heap_remove(&ranking->cheapest, &first->link, costs_less);
        price_here(ranking, first);
        if (first->possible)
            heap_place(&ranking->cheapest, &first->link, costs_less);
        if (heap_first(&ranking->cheapest) == &first->link || (first->possible && takes_the_first))
            return node_of(ranking, first);
        if (!ranking->is_priced && (misses >= MISSES_BEFORE_PRICING_ALL || ranking->search.cluster->work >= work_ends))
            price_together(ranking);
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
