/* A summary of what runs on each node, from which preemption bounds what an eviction there could cost
 * (node_ranking.h).
 *
 * A summary only ever understates the cost. It takes in each attempt that begins, is left alone when one ends, and
 * is made exact again whenever the node's victims are chosen. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

struct occupancy {
    int32_t lowest_priority[2]; /* by tier; INT32_MAX for none */
    int32_t least_cpu;
    bool vacating;
    int64_t latest_ms; /* when an attempt was last placed */
};

/* Threads may recount different nodes at once. */
void occupancy_recount(struct occupancy *occupancy, const struct node *node);
void occupancy_take_in(struct occupancy *occupancy, const struct attempt *attempt);

/* Whether the attempt's room is on its way to being free. */
static inline bool attempt_is_vacating(const struct attempt *attempt)
{
    return attempt->doomed || attempt->stop_reason != REASON_NONE;
}
