/* Making room by eviction, for jobs that plain placement has failed. */
#pragma once

#include "service/scheduler/order/order.h"
#include "service/scheduler/placement/plan.h"

/* Serves the first job in the order that can evict, until about `most_changes` records wait. False if none can. */
bool preempt_next(struct order *order, size_t most_changes);

/* Adds to the plan the evictions and claims for up to `wanted` tasks (all or none for a gang), stopping early once it
 * has `most_steps` steps. Counts the claims into the spread, and returns how many tasks it served. */
uint32_t preempt_plan(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted, size_t most_steps);
