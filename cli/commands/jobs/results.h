/* `--download`: fetches paths from the tasks of a job that has ended. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* A path below the task's directory keeps its place below this one, and any other arrives here under its last name.
 * Of several tasks, each has a folder here that is named by its id. Nothing is fetched of a job that was cancelled.
 * False if anything is missing, which a note on stderr has then explained. */
bool results_download(struct invocation *invocation, const cJSON *job);
