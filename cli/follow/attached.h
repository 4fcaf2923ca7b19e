/* A job whose task 0 reads from this command: from its input, for `berth run -i`, or from its terminal. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

/* Gives the job that `stdin`. Input is read only once, so this refuses flags that would run the task again, and more
 * tasks than one unless they are a gang. */
bool attached_request(cJSON *job, const char *kind, struct error *error);
/* Whether the job could go on after the attempt that this is the result of. It would wait for a client in vain. */
bool attached_leaves_job(const cJSON *result);

/* Passes stdin to the job's task, in a thread, so that neither that nor a slow reader of the output holds up the other.
 */
struct feeder *feeder_start(const struct client *client, const char *job, struct error *error);
/* Frees it. Returns whether the task got all the input that it wanted; if not, a note on stderr has said why. */
bool feeder_stop(struct feeder *feeder);

/* Whether there is input on stdin that somebody has piped in or redirected. It reads none. */
bool attached_input_waits(void);
