/* Jobs, tasks and attempts as text, for the commands that show them. */
#pragma once

#include "cli/view/view.h"

extern const struct listing job_text_jobs, job_text_tasks;
extern const struct column job_text_job[], job_text_attempts[], job_text_why[];

/* NULL if it has none, or is NULL. */
const cJSON *job_text_last_attempt(const cJSON *task);
/* Says on stderr how a job ended. */
void job_text_note_end(const cJSON *job);
