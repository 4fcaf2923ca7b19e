/* The jobs of a schedule, which are kept as the JSON that was given: one job, or an array of them. */
#pragma once

#include "api/handler/call.h"
#include "service/model/user/schedule.h"

/* As much of them as the caller may see. */
cJSON *schedule_jobs_json(const struct call *call, const struct schedule_settings *settings);

/* The text to keep for checked jobs, with which the caller sets a schedule of `owner`. Free it.
 *
 * No answer shows `inherited_env`, so a job that lacks one keeps that of the job at its place in `old` (which may be
 * NULL). An environment never passes from one user to another's job. */
char *schedule_jobs_text(const struct call *call, const cJSON *jobs, const char *owner, const struct schedule *old);
