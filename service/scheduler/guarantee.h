/* When a queue's `min` covers a task. */
#pragma once

#include "service/model/job.h"
#include "service/model/task.h"

/* Whether the queue, using `usage` and `tasks` more of the request, is within a `min` that suits the request. */
bool guarantee_covers(const struct queue *queue, const struct resources *usage, const struct request *request,
                      int64_t tasks);
/* Whether the job's next task or gang is covered by its leaf, by `top`, or by a queue between them. */
bool guarantee_covers_next(const struct job *job, const struct queue *top);
/* The largest used / min among `kinds`. */
double guarantee_ratio(const struct queue *queue, resource_set kinds);

/* A queue that borrows uncovers all of its tasks, so two queues could take their guarantees from each other for ever.
 * Hence a `min` shelters the tasks that displaced jobs start, first come first served, as far as it reaches. No other
 * displaced job evicts those on the ground of its guarantee, and so each such eviction adds to what is sheltered. */

/* The depth of the lowest queue that has shelter left for the job's next task or gang, or 0. */
unsigned guarantee_find_shelter(const struct job *job);
/* Whether a queue deeper than `depth` shelters the attempt, with a `min` that still reaches. */
bool guarantee_shelters(const struct attempt *attempt, unsigned depth);
