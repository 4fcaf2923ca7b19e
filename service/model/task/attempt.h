/* An attempt from its placement to its order to stop. A stop is only an order: the attempt holds its resources until
 * its node reports the end, which lifecycle/tasks.h takes in. */
#pragma once

#include "service/model/task/task.h"

extern const char *const EVICTION_GROUND_NAMES[]; /* ends with NULL */

/* Places task_next() on a node that has room for it. The job must have a task ready; a gang's members are placed one
 * after another, in one round. */
struct attempt *task_place(struct model *model, struct job *job, struct node *node, uint64_t gpus);
/* For a live attempt, in the round that placed it. */
void attempt_shelter(struct attempt *attempt, unsigned depth);
/* Orders a live attempt to stop, and the rest of its gang with it. An earlier order stands. */
void attempt_stop(struct model *model, struct attempt *attempt, enum end_reason reason);
/* The same, as preempted, with at most so much grace. */
void attempt_evict(struct model *model, struct attempt *attempt, enum eviction_ground ground, int64_t max_grace_ms);

/* ---- Only for the model */

/* Orders every live attempt of the job to stop that has not been told to. */
void attempt_stop_gang(struct model *model, struct job *job, enum end_reason reason, bool interrupted);
/* The same for a cancelled job. It notes no change, because these stops follow from the job's record alone. */
void attempt_stop_cancelled(struct model *model, struct job *job);
