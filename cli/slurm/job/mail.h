/* --mail-type and --mail-user, as notices through the hook named "mail". */
#pragma once

#include "base/json/read.h"
#include "cli/slurm/options.h"

bool mail_add(cJSON *job, const struct options *options, struct error *error);
/* A job runs whether or not its mail can be sent. If `error` is the server's refusal of that, this takes the mail out
 * of the job, says so on stderr, and returns true. */
bool mail_give_up(cJSON *job, const struct error *error);
