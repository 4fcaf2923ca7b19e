/* Guarantees. A queue's `min` covers a task if the queue stays within it with that task. A covered task goes ahead
 * of all that are not, and may evict the tasks of queues that have borrowed beyond their own `min`. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/task/task.h"

/* Whether the queue, using `usage` and `tasks` more of the request, is within a `min` that suits the request. */
bool guarantee_covers(const struct queue *queue, const struct resources *usage, const struct request *request,
                      int64_t tasks);
/* Whether the job's next task or gang is covered by its leaf, by `top`, or by a queue between them. */
bool guarantee_covers_next(const struct job *job, const struct queue *top);
/* The largest used / min among `kinds`. */
double guarantee_ratio(const struct queue *queue, resource_set kinds);

/* Once a queue exceeds its `min`, none of its tasks is covered, so two queues that borrow could take their guarantees
 * from each other for ever. Hence a `min` shelters what displaced jobs win back by preemption, up to the amount that
 * production leaves of it. Displaced jobs evict only unsheltered tasks, so each of their wins adds to what is
 * sheltered. */

/* The depth of the lowest queue with shelter left for the next task or gang of a job that has preempted, or 0. */
unsigned guarantee_find_shelter(const struct job *job);
/* Whether a queue deeper than `depth` shelters the attempt. One that has more than its `min` in shelter and in
 * production shelters nothing. */
bool guarantee_shelters(const struct attempt *attempt, unsigned depth);
