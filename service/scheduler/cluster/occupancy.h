/* The least that an eviction could cost on each node, so that a search prices only the nodes that might win.
 *
 * A summary only ever understates the cost. It takes in each attempt that begins, is left alone when one ends, and is
 * made exact again whenever the node is priced. */
#pragma once

#include "service/scheduler/preemption/victims.h"

struct occupancy {
    int32_t lowest_priority[2]; /* by tier; INT32_MAX for none */
    int32_t least_cpu;
    bool vacating;
    int64_t latest_ms; /* when an attempt was last placed */
};

/* Threads may recount different nodes at once. */
void occupancy_recount(struct occupancy *occupancy, const struct node *node);
void occupancy_take_in(struct occupancy *occupancy, const struct attempt *attempt);

/* Sets a cost that no choice of victims on the slot is below. False if there can be no such choice. */
bool occupancy_bound(const struct victim_search *search, uint32_t slot, struct victim_cost *bound);
