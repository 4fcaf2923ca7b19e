/* A node with a planned drain takes only the tasks that are sure to have ended by then: by their time limit and their
 * grace, and never by a prediction. So the rule depends on when a task starts, and only ever gets stricter. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* When a task of the job that starts then is sure to have ended, or NEVER. */
static inline int64_t planned_drain_end_ms(const struct job *job, int64_t start_ms)
{
    const struct job_settings *settings = &job->settings;
    return settings->time_limit_ms == NEVER ? NEVER : start_ms + settings->time_limit_ms + settings->kill_grace_ms;
}

static inline bool planned_drain_bars(const struct job *job, const struct node *node, int64_t start_ms)
{
    return node->drain_at_ms != NEVER && planned_drain_end_ms(job, start_ms) > node->drain_at_ms;
}

/* Nothing is evicted for a task that might be too late once its victims have had their grace. */
static inline bool planned_drain_bars_eviction(const struct model *model, const struct job *job,
                                               const struct node *node)
{
    return planned_drain_bars(job, node, model->now_ms + job->account->queue->inherited.max_grace_ms);
}

/* When a node that does not bar the job yet begins to, or NEVER. */
static inline int64_t planned_drain_bars_from_ms(const struct job *job, const struct node *node)
{
    return node->drain_at_ms == NEVER ? NEVER : node->drain_at_ms - planned_drain_end_ms(job, 0) + 1;
}
