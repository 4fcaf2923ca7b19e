/* Ends the reservations that are no longer needed, no longer fit, or have run out. Of the waiting ones that stay, it
 * decides which are open to a rival in this cycle (reserve.h), and moves one that has just become overdue to where time
 * limits alone promise room soonest. */
#pragma once

#include "service/scheduler/cluster/cluster.h"

/* The jobs to review: those that have preempted, and then the holders, oldest first. */
struct expiry {
    GArray *jobs; /* of id, as any may be gone by its turn */
    guint preemptors, reviewed;
};

void expire_init(struct expiry *expiry);
void expire_release(struct expiry *expiry);

/* `follows_change` is false if only time has passed since the last. */
void expire_begin(struct expiry *expiry, struct cluster *cluster, bool follows_change);
/* Reviews a slice of the jobs, and lowers `next_expiry_ms` to when time alone next calls for their review.
 * False once none is left. */
bool expire_next(struct expiry *expiry, struct cluster *cluster, int64_t *next_expiry_ms);
