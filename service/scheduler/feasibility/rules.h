/* Feasibility: which nodes may take a job at all, however much room they have.
 *
 * Each rule is a row of NODE_RULES, with a predicate and with the name and the words under which `why` counts the nodes
 * that it refuses. Placement, backfill, reservations, preemption, scoring and `why` all read that table, so a new rule
 * is a value of `enum refusal` and a row. Its predicate may read only the request and what the model announces with
 * node_changed, because verdicts are cached for all jobs with one request. Threads call it at once. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* Why a node does not take a task. Predicates are tried in this order, and `why` lists its counts in it. */
enum refusal {
    REFUSAL_NONE,
    REFUSAL_UNAVAILABLE,
    REFUSAL_USER,
    REFUSAL_CANNOT_RUN,
    REFUSAL_DEDICATED,
    REFUSAL_IMAGES,
    REFUSAL_CAPABILITY,
    REFUSAL_CONSTRAINT,
    REFUSAL_SAME,
    REFUSAL_LIMIT,
    REFUSAL_PLANNED_DRAIN,
    REFUSAL_UNOFFERED, /* stays last: `why` counts it as a lack of that resource, under the resource's name */
    REFUSAL_COUNT
};

struct node_rule {
    const char *name;  /* of its count in the answer of `why` */
    const char *words; /* what follows that count in the message */
    /* NULL where more than the request decides: the node's state, or the job's user, failures, tasks or time limit. */
    bool (*refuses)(const struct request *request, const struct node *node);
    /* A promise that label_index.c has this rule too, so that searches need not ask the predicate node by node. Leave
     * it out of a new rule. */
    bool is_indexed;
};

extern const struct node_rule NODE_RULES[REFUSAL_COUNT];

/* The first rule whose predicate refuses the node. A `limit` refuses here only if it is 0; for the rest see spread.h.
 */
enum refusal rules_check_request(const struct request *request, const struct node *node);
/* The same, after whether the node takes the tasks of the job's user. */
enum refusal rules_check_job(const struct job *job, const struct node *node);
bool rules_are_all_indexed(void);
