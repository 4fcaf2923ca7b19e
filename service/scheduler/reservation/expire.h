/* Ends the reservations that are no longer needed, no longer fit, or have run out. */
#pragma once

#include "service/scheduler/cluster/cluster.h"

/* The jobs to review: those that have preempted, and then the holders, oldest first. */
struct expiry {
    GArray *jobs; /* of id, as any may be gone by its turn */
    guint preemptors, reviewed;
};

void expire_init(struct expiry *expiry);
void expire_release(struct expiry *expiry);

void expire_begin(struct expiry *expiry, struct cluster *cluster);
/* Reviews a slice of the jobs, and lowers `next_expiry_ms` to when time alone will next end a reservation of theirs.
 * False once none is left. */
bool expire_next(struct expiry *expiry, struct cluster *cluster, int64_t *next_expiry_ms);
