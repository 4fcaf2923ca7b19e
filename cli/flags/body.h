/* A command line's flags as the JSON body of a request. */
#pragma once

#include "cli/flags/encode.h"
#include "cli/flags/invocation.h"

/* Sets, in `target`, the field of every flag that has one and a value. An object is merged into the one that is there,
 * and the array of a flag that repeats is appended. What came from the environment only fills a gap. */
bool body_apply_flags(const struct invocation *invocation, cJSON *target, struct error *error);
/* The same into a new object, for a command that needs at least one. */
cJSON *body_of_changes(const struct invocation *invocation, struct error *error);
