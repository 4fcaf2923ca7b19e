/* The running totals of what is held. For the model, and for a scheduler's plan, which takes back all that it adds. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"
#include "service/model/task/task.h"

/* Adds `tasks` (which may be negative) times the request to the job's account and to every queue above it. */
void totals_hold(const struct job *job, const struct request *request, enum holding holding, int64_t tasks);
/* Adds a live attempt (1) to the queue that shelters it and to those above, or takes it off (-1). */
void ledger_shelter(const struct attempt *attempt, int tasks);
/* Adds one task (1) to a node and its devices, or takes one off (-1). */
void totals_occupy_node(struct node *node, const struct request *request, uint64_t gpus, int tasks);
void totals_count_running_job(const struct job *job, int jobs);
