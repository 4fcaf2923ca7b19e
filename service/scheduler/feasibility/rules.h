/* Whether a node suits a task, one node at a time. fleet_match() answers the same for all nodes at once. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

enum refusal { REFUSAL_NONE, REFUSAL_USER, REFUSAL_DEDICATED, REFUSAL_CONSTRAINT, REFUSAL_LIMIT, REFUSAL_UNOFFERED };

/* All that does not depend on where the job's other tasks are: a `limit` objects here only if it is 0. */
enum refusal rules_check_request(const struct request *request, const struct node *node);
/* The same, and whether the node takes the tasks of the job's user. */
enum refusal rules_check_job(const struct job *job, const struct node *node);

/* How many tasks of one job are on the nodes with each value of the labels that it limits. */
struct spread;

/* Counts the job's live attempts. NULL, which admits every node, for a job without a `limit`. */
struct spread *spread_create(const struct job *job);
void spread_destroy(struct spread *spread);
void spread_count(struct spread *spread, const struct node *node, int64_t tasks);
/* How many more tasks the node may take. */
int64_t spread_headroom(const struct spread *spread, const struct node *node);

typedef struct spread spread_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spread_t, spread_destroy)
