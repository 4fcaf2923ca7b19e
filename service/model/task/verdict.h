/* Deciding dependencies (job/dependency.h), by the states of the jobs and tasks that are awaited. A verdict rests only
 * on what can no longer change. */
#pragma once

#include "service/model/job/dependency.h"
#include "service/model/task/task.h"

/* Appends, for a job that awaits others or has tasks that do, which ones. */
void verdict_explain(struct model *model, const struct job *job, GString *out);

/* ---- Only for the model */

/* TASK_PENDING unless no later record can change it. */
enum task_state verdict_final_state(const struct job *job, uint32_t index);
/* These two take a condition on an end. */
enum dependency_verdict verdict_on_state(enum task_state state, enum dependency_condition on);
enum dependency_verdict verdict_on_job(const struct job *awaited, enum dependency_condition on);
/* As of now. That of one with `each` is on the whole of the awaited job. */
enum dependency_verdict verdict_on_edge(struct model *model, const struct dependency_edge *edge);

/* Gives a new job its dependencies, and the verdict on them as of now. */
void verdict_attach(struct model *model, struct job *job, const struct dependency *after, size_t count);
/* Checks one edge, if dependency_has_checks(). Returns it if it has decided its job's verdict, has begun its delay, or
 * is to be settled. */
const struct dependency_edge *verdict_check_next(struct model *model);
