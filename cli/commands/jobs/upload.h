/* `--upload`: packs the folder, and sends what the server does not have of it yet. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* Names the upload in a job, or in each of an array. Does nothing without the flag. A dry run only checks the folder.
 */
bool upload_for_jobs(struct invocation *invocation, cJSON *jobs, struct error *error);
