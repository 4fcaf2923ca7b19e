/* How a job's failures steer its next task or gang away from nodes.
 *
 * A task goes to a node of the least aversion among those that have room, so all but the last degree are preferences,
 * which never keep it waiting. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

enum aversion {
    AVERSION_NONE,
    AVERSION_FAILED_EARLIER,
    AVERSION_FAILED_LAST, /* or the node is bad for the job (model/suspect.h) */
    AVERSION_SHUNNED,     /* it failed to launch there a moment ago, or the node is barred */
};

/* Where the tasks that are placed next have failed. It holds until the job changes. */
struct failures {
    GHashTable *nodes;      /* name to what happened there; NULL when they have not failed */
    int64_t shuns_until_ms; /* for the nodes of failed launches */
};

struct failures failures_find(const struct job *job);
void failures_release(struct failures *failures);

/* These read the failures from the job's lane. A job that is in none has none. */
bool aversion_applies(const struct job *job);
enum aversion aversion_to(const struct model *model, const struct job *job, const struct node *node);

static inline bool aversion_shuns(const struct model *model, const struct job *job, const struct node *node)
{
    return job->run && aversion_to(model, job, node) == AVERSION_SHUNNED;
}
