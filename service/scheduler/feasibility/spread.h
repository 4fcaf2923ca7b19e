/* The constraints that relate a job's tasks to each other. With a `limit` of 2 on `rack`, no rack may have more than
 * two of them. With `same`, a task must join the others on their rack, and with `near` it would like to. Unlike the
 * rules of rules.h, those depend on where the other tasks are, so a search carries the counts along and adds each task
 * that it plans.
 *
 * `same` admits the values that have the most tasks. Those are the values that all of them share, unless nodes have
 * been relabelled under them. A service's tasks that have to move, off a draining node or one that the rules now
 * refuse, hold the others to nothing.
 *
 * A search may also confine a spread to some nodes for a while, and so try out a rack with code that knows of none. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* How many tasks of one job are on the nodes with each value of those labels. */
struct spread;

/* Counts the job's live attempts. NULL, which admits every node, for a job without such a constraint. */
struct spread *spread_create(const struct job *job);
void spread_destroy(struct spread *spread);
void spread_count(struct spread *spread, const struct node *node, int64_t tasks);
/* Counts for the constraints of one rule alone. */
void spread_count_for(struct spread *spread, enum constraint_rule rule, const struct node *node, int64_t tasks);
/* All that spread_count() has added, the live attempts included. */
int64_t spread_tasks(const struct spread *spread);

/* How many more tasks the node may take. */
int64_t spread_headroom(const struct spread *spread, const struct node *node);
/* Whether a `limit` is on a label other than `host`, so that a task on one node can lower another's headroom. */
bool spread_limits_groups(const struct spread *spread);
/* Whether `same` and the confinement admit the node. */
bool spread_keeps_together(const struct spread *spread, const struct node *node);

/* The node's values for that constraint, or NULL. To `near`, a node without the label is a place of its own. */
const char *const *spread_values_of(const struct constraint *constraint, const struct node *node);
/* The values that `same` admits or that `near` has tasks on, in no order; none while the job is free to choose. The
 * constraint must be one of the request's own. For g_ptr_array_unref(). */
GPtrArray *spread_values_in_use(const struct spread *spread, const struct constraint *constraint);
/* How many those are for `near`; but 1 if all the tasks share one, whatever other values their nodes have. */
guint spread_count_values(const struct spread *spread, const struct constraint *constraint);
bool spread_uses_value(const struct spread *spread, const struct constraint *constraint, const char *value);

/* Until spread_unconfine(), only these slots have headroom. The indexed rules must admit them all. Takes `slots`, and
 * returns whether they differ from those of the last call. */
bool spread_confine(struct spread *spread, uint64_t *slots, uint32_t words);
void spread_unconfine(struct spread *spread);
/* The second confines it as it was at the first. It fails if a value has since got its first task or lost its last, or
 * there has been another confinement. */
void spread_remember(struct spread *spread);
bool spread_recall(struct spread *spread);
/* NULL unless it is confined. */
const uint64_t *spread_confinement(const struct spread *spread);

typedef struct spread spread_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spread_t, spread_destroy)
