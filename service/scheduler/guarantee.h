/* When a queue's `min` covers a task. */
#pragma once

#include "service/model/job.h"

/* Whether the queue, using `usage` and `tasks` more of the request, is within a `min` that suits the request. */
bool guarantee_covers(const struct queue *queue, const struct resources *usage, const struct request *request,
                      int64_t tasks);
/* Whether the job's next task or gang is covered by its leaf, by `top`, or by a queue between them. */
bool guarantee_covers_next(const struct job *job, const struct queue *top);
/* The largest used / min among `kinds`. */
double guarantee_ratio(const struct queue *queue, resource_set kinds);
