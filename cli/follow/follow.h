/* Stays with a job until it has ended and all its output has been shown, through retries and outages of the server. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* Returns the job as it ended. The first signal to stop cancels it, as does losing the reader of stdout; a later signal
 * gives up on it. The caller defers signals from before the job is submitted.
 * `is_incomplete` tells whether any of the output could not be shown, which a note on stderr has then explained. */
cJSON *follow_job(struct invocation *invocation, const cJSON *submitted, bool *is_incomplete, struct error *error);
