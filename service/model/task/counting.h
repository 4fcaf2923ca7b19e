/* Only for the model: keeps every count, list and timer that a task or an attempt is in.
 *
 * To change a task, take it out of all of them, change it, and put it back:
 *
 *      task_uncount(); change it; task_count(); task_changed(); job_refresh();
 *
 * The leader's transitions and a follower's records share these steps. Only task_changed() notes a change. */
#pragma once

#include "service/model/queue/past_use.h"
#include "service/model/task/task.h"

/* The task's object, which is made if it is missing. One that is new is not counted yet. */
struct task *task_ensure(struct job *job, uint32_t index);
/* A task's `end`, `retry_at_ms`, `is_undecided`, `is_held` and attempts change only between these two. */
void task_uncount(struct model *model, struct task *task);
void task_count(struct model *model, struct task *task);
/* Between those two: ends a pending task for good. */
void task_end(const struct model *model, struct task *task, enum task_state end);
/* Notes the change and announces it, and passes an end on to the tasks that wait for it. */
void task_changed(struct model *model, struct task *task);
/* Takes it out of every count, and frees it. The caller takes it out of its job's table. */
void task_discard(struct model *model, struct task *task);

/* Makes the tasks ready whose backoff is over. */
void task_end_backoffs(struct model *model);
int64_t task_next_backoff_end_ms(const struct model *model);

/* An attempt is live from the first of these to the second. */
void attempt_occupy(struct model *model, struct attempt *attempt, struct node *node);
void attempt_vacate(struct model *model, struct attempt *attempt);
struct tenure attempt_tenure(const struct attempt *attempt);
/* For a live attempt that has not been told to stop. */
void attempt_mark_stopping(struct model *model, struct attempt *attempt, enum end_reason reason, int32_t grace_ms,
                           int64_t at_ms);
/* Adds a live attempt (1) to the queue that shelters it and to those above, or takes it off (-1). */
void attempt_count_shelter(const struct attempt *attempt, int tasks);
