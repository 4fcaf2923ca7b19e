/* The end of an attempt, and what then becomes of its task: it succeeds, fails, backs off or waits again at once.
 * Every attempt ends here, whether its node reported the end or was lost. task/failure.h says whose fault it was. */
#pragma once

#include "service/model/task/task.h"

/* Ends a live attempt, frees its resources, and decides what becomes of its task. */
void attempt_end(struct model *model, struct attempt *attempt, const struct task_status *outcome);
/* Does nothing to a task that has ended. One that is live is told to stop, and is cancelled when it has. */
void task_cancel(struct model *model, struct job *job, uint32_t index);
/* The same, and notes who asked. */
void task_cancel_by(struct model *model, struct job *job, uint32_t index, const char *user);
/* Keeps a task from being placed, or lets it be; an attempt that is live goes on. For a task of a sweep that has not
 * ended, and does not await its match. */
void task_hold(struct model *model, struct job *job, uint32_t index, bool is_held);
void task_release_all(struct model *model, struct job *job);

/* ---- Only for the model */

/* Fails or readies the job's undecided tasks of which enough is known (task/suspect.h). */
void task_resolve_undecided(struct model *model, struct job *job, bool a_node_was_cleared);
