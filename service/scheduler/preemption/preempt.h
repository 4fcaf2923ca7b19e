/* Preemption makes room by eviction, for a job that has waited long enough and cannot be placed.
 *
 * The job needs a ground against each victim (grounds.h). For each of its tasks, the victim search finds the
 * cheapest victims on a node (victims.h), and the ranking finds the node where they cost least (node_ranking.h). All
 * of it goes into a plan, from which the victims that prove needless are taken out again (eviction.h). Only then is
 * anything evicted. Victims take time to stop, so their room is reserved for the job, and ordinary placement later
 * puts it there.
 *
 * Most waiting jobs can evict nobody, and it must be cheap to find that out. A sweep activates only the classes that
 * have a ground against something, and a search that fails answers for others like it too (shortfall.h). */
#pragma once

#include "service/scheduler/order/slices.h"
#include "service/scheduler/placement/plan.h"
#include "service/scheduler/preemption/shortfall.h"

struct preemption {
    struct sweep sweep;
    struct shortfalls shortfalls;
};

void preempt_init(struct preemption *preemption, struct model *model);
void preempt_release(struct preemption *preemption);

/* Does a slice of the sweep. False once it has ended. */
bool preempt_find(struct preemption *preemption, struct order *order);
/* Serves the first job in the order that can evict, until about `most_changes` records wait; or does a slice of the
 * search for it. False if none can. */
bool preempt_next(struct preemption *preemption, struct order *order, size_t most_changes);

/* Adds to the plan the evictions and claims for up to `wanted` tasks (all or none for a gang), stopping early once it
 * has `most_steps` steps or has taken long. Counts the claims into the spread, and returns how many tasks it served. */
uint32_t preempt_plan(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted, size_t most_steps);
