/* How a job's failures steer its next task or gang away from nodes.
 *
 * A task that failed on a node may well fail there again, so each node gets a degree of avoidance, and the task goes
 * to a node of the lowest degree among those with room. Only the highest degree rules a node out. The others are
 * preferences, and never keep a task waiting. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

enum avoidance {
    AVOIDANCE_NONE,
    AVOIDANCE_FAILED_EARLIER,
    AVOIDANCE_FAILED_LAST, /* or the node is bad for the job (suspect.h) */
    AVOIDANCE_EXCLUDED,    /* it failed to launch there a moment ago, or the node is barred */
};

/* Where the tasks that are placed next have failed. It holds until the job changes. */
struct failures {
    GHashTable *nodes;         /* name to what happened there; NULL when they have not failed */
    int64_t excluded_until_ms; /* for the nodes of failed launches */
};

struct failures failures_find(const struct job *job);
void failures_release(struct failures *failures);

enum avoidance failures_avoidance(const struct failures *failures, const struct model *model, const struct job *job,
                                  const struct node *node);
