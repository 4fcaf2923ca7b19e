/* Stays with a job until it has ended and all its output has been shown, through retries and outages of the server. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* Submits a job that is to be followed, and defers signals from then on. */
cJSON *follow_submit(struct invocation *invocation, const cJSON *request, struct error *error);

/* Returns the job as it ended. The first signal to stop cancels it, as does losing the reader of stdout; a later signal
 * gives up on it.
 * `is_incomplete` tells whether any of the output could not be shown, which a note on stderr has then explained. */
cJSON *follow_job(struct invocation *invocation, const cJSON *submitted, bool *is_incomplete, struct error *error);
/* The same, but shows no output, and returns as soon as the job runs. */
cJSON *follow_until_start(struct invocation *invocation, const cJSON *submitted, struct error *error);
