/* Jobs, tasks and attempts as text, for the commands that show them. */
#pragma once

#include "cli/view.h"

extern const struct listing job_view_jobs, job_view_tasks;
extern const struct column job_view_job[], job_view_attempts[], job_view_reason[];

/* NULL if it has none, or is NULL. */
const cJSON *job_view_last_attempt(const cJSON *task);
/* Says on stderr how a job ended. */
void job_view_note_end(const cJSON *job);
