/* A job's tasks in short: each with only its newest attempt, and one item for a run of tasks to which nothing has
 * happened. So a waiting job of a million tasks takes a few items. */
#pragma once

#include "service/model/task/task.h"

/* False while every task is as its job is. */
bool summary_has_news(const struct job *job);
/* Prints the page that follows the index `after`, or -1. `states` has a bit for each task_state that is wanted. Returns
 * its work, as page_pass_over() counts that. */
size_t summary_print(GString *out, const struct job *job, unsigned states, int64_t after);

/* The user who cancelled a task in that state, or NULL. `task` may be NULL. */
const char *summary_canceller(const struct job *job, const struct task *task, enum task_state state);
