/* `berth submit` of a script that has #SBATCH lines. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* The job that sbatch would make, less the directives that the invocation's flags replace. `path` may be "-". */
cJSON *native_job(struct invocation *invocation, const char *path, const char *script, struct error *error);
/* Once the flags are in the job: has what the script is told follow them. */
void native_follow_flags(const struct invocation *invocation, cJSON *job);
