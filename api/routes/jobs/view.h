/* A job, and why it waits, as JSON. */
#pragma once

#include "api/handler/call.h"
#include "service/scheduler/scheduler.h"

/* The name that this caller may see. */
const char *job_view_name(const struct call *call, const struct job *job);
/* Holds `env`, `cwd` and a script only if the caller acts for the job's user. */
cJSON *job_view_json(const struct call *call, const struct job *job);
cJSON *job_view_why(const struct resource_kinds *kinds, const struct why *why);
