/* The start of a batch script, on its node. The task's first process runs this, and then becomes the script, so it
 * costs a running job nothing, and signals and the exit code are the script's own. */
#pragma once

#include "cli/flags/invocation.h"

/* `words` are the path of the task's script (script.h) and its arguments. The job is read with the task's credential,
 * however long the server is away. Returns only if the script cannot be started. */
bool launch_script(struct invocation *invocation, char *const *words, struct error *error);
