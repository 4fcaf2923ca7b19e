/* The first stage: making what a task needs before it can start, such as its directory, its script and its cgroup.
 *
 * Any of that may wait for a slow disk, so it is done in a thread, while the loop goes on with the other tasks. It is a
 * table of steps, each with a function that undoes it. A step sees only `struct preparation`.
 *
 * A thread cannot be interrupted. If the attempt is stopped meanwhile, it ends at once all the same, as it has no
 * process. The thread then takes no further step, and those that it took are undone when it returns. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Hands a QUEUED execution to a thread, and leaves it PREPARING. */
bool prepare_begin(struct execution *execution, struct error *error);
/* Takes back the next execution whose thread has returned, in whatever state it now is. NULL if there is none. */
struct execution *prepare_next_finished(const struct runtime *runtime);
/* Undoes the steps, last first. No process of the task may be left. */
void prepare_undo(struct execution *execution);
