/* Only for the model: the step that ends every change to a job or to its tasks.
 *
 * A job remembers what it last added to the totals of its queues. Refreshing works out the same figures anew and
 * adds the difference, so a transition need not know which totals it affects, and refreshing twice does no harm. The
 * leader and the followers use the same step, which is why their totals agree. None of these notes a change,
 * apart from the leader's notices of a job's end. */
#pragma once

#include "service/model/job/job.h"

/* Brings the job's state and every total that depends on it up to date, and announces it. */
void job_refresh(struct model *model, struct job *job);
/* The same, where a job that becomes ready has been so since an earlier time. */
void job_refresh_since(struct model *model, struct job *job, int64_t ready_since_ms);
/* What the job's `ready` should be. */
uint32_t job_count_ready(const struct job *job, struct task_counts counts);
/* For a job that holds no reservation. Announces it. */
void job_set_request(struct model *model, struct job *job, struct request *request);
