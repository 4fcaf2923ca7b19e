/* The search for the node whose victims cost least, kept up across all the tasks of a job.
 *
 * To price a node is to run the victim search on it, which is too slow to do everywhere. So nodes wait in a heap
 * under a lower bound of their cost (occupancy.h), and only the first is priced. If it is still first at its true
 * price, it has won. An eviction makes no other node cheaper unless it reaches beyond its own, so an old price is
 * such a bound too. Where the bounds prove loose, the workers price the nodes together: all
 * of them, or on a very large cluster those with the lowest bounds. The others then wait until none of those is left.
 */
#pragma once

#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/feasibility/spread.h"
#include "service/scheduler/preemption/victims.h"

enum { NODE_PRICING_WORK = 50, ATTEMPT_PRICING_WORK = 25, RELIEF_PRICING_WORK = 40 };

struct node_ranking {
    struct victim_search search; /* the caller begins and ends it, for each task */
    /* Grounds rest on the usage before the plan, as a victim from the job's own side may yet be reprieved. */
    struct path_usage before;
    uint32_t served; /* tasks, in whole steps */
    bool is_current; /* the caller clears it when a node may have become cheaper */
    GArray *chosen;  /* of victim */

    struct spread *spread;
    GArray *ranked_nodes, *scratch;
    struct heap cheapest;
    uint64_t *outranked; /* a bit for each slot with a task that the job outranks; made when first needed */
    bool is_priced;
};

void node_ranking_begin(struct node_ranking *ranking, const struct job *job, struct spread *spread);
void node_ranking_end(struct node_ranking *ranking);

/* No victim on the slot has a lower priority. INT32_MAX if there can be none. */
int32_t node_ranking_lowest_evictable(struct node_ranking *ranking, uint32_t slot);
/* The node's room with all gone that is vacating or could be a victim. */
struct node_room node_ranking_most_offered(struct node_ranking *ranking, const struct node *node);
/* After an eviction that reaches beyond the chosen node has made this one cheaper. */
void node_ranking_reconsider(struct node_ranking *ranking, const struct node *node);

/* Leaves the node's victims in `chosen`. NULL if no node will do. */
struct node *node_ranking_cheapest(struct node_ranking *ranking);
bool node_ranking_finds_any(struct node_ranking *ranking);

static inline uint64_t node_ranking_work_to_price(const struct node *node)
{
    return NODE_PRICING_WORK + ATTEMPT_PRICING_WORK * (uint64_t)node->attempt_count;
}
