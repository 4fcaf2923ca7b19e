/* Finds each attempt of a job once, hands it to the output, and notes those that end badly. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/follow/output.h"

struct attempts;

struct attempts *attempts_create(struct invocation *invocation, const cJSON *job, struct output *output);
void attempts_destroy(struct attempts *attempts);

/* Looks at the tasks that may have changed. If `job`, as just read, has ended, a look that succeeds is the last. */
bool attempts_look(struct attempts *attempts, const cJSON *job, struct error *error);
