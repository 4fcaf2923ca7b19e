/* Preemption makes room by eviction, for a job that has waited long enough and cannot be placed.
 *
 * The job needs a ground against each victim (grounds.h). For each of its tasks, the victim search finds the
 * cheapest victims on a node (victims.h), and the ranking finds the node where they cost least (node_ranking.h). All
 * of it goes into a plan, from which the victims that prove needless are taken out again (reprieve.h). Only then is
 * anything evicted. Victims take time to stop, so their room is reserved for the job, and ordinary placement later
 * puts it there. */
#pragma once

#include "service/scheduler/order/order.h"
#include "service/scheduler/placement/plan.h"

/* Serves the first job in the order that can evict, until about `most_changes` records wait. False if none can. */
bool preempt_next(struct order *order, size_t most_changes);

/* Adds to the plan the evictions and claims for up to `wanted` tasks (all or none for a gang), stopping early once it
 * has `most_steps` steps. Counts the claims into the spread, and returns how many tasks it served. */
uint32_t preempt_plan(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted, size_t most_steps);
