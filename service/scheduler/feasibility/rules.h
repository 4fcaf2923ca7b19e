/* Whether a node suits a task, one node at a time. fleet_match() answers the same for all nodes at once. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

enum refusal { REFUSAL_NONE, REFUSAL_USER, REFUSAL_DEDICATED, REFUSAL_CONSTRAINT, REFUSAL_LIMIT, REFUSAL_UNOFFERED };

/* All that does not depend on where the job's other tasks are: a `limit` objects here only if it is 0. */
enum refusal rules_check_request(const struct request *request, const struct node *node);
/* The same, and whether the node takes the tasks of the job's user. */
enum refusal rules_check_job(const struct job *job, const struct node *node);
