/* The running totals of what jobs hold, in accounts, queues and nodes. The model adds to them when an attempt or a
 * reservation begins, and subtracts the same when it ends. The scheduler may also add a plan that it is trying out,
 * and takes back all that it adds. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* Adds `tasks` (which may be negative) times the request to the job's account and to every queue above it. */
void totals_hold(const struct job *job, const struct request *request, enum holding holding, int64_t tasks);
/* Adds one task (1) to a node and its devices, or takes one off (-1). */
void totals_occupy_node(struct node *node, const struct request *request, uint64_t gpus, int tasks);
/* Adds the job (1) to those that `max_running_jobs` counts, or takes it off (-1). */
void totals_count_running_job(const struct job *job, int jobs);
