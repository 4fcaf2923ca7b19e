/* Ends the reservations that are no longer needed, no longer fit, or have run out. */
#pragma once

#include "service/scheduler/cluster/cluster.h"

/* Lowers `next_expiry_ms` to when time alone will next end one. */
void expire_reservations(struct cluster *cluster, int64_t *next_expiry_ms);
