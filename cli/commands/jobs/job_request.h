/* A job, or an array of them, from a command line: flags, and then a command or a file. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"

extern const struct flag_group job_request_flags;

/* These give a command or a script the caller's directory, environment, umask and limits, and add only the flags and
 * the arguments to a JSON file. */
cJSON *job_request_of_command(const struct invocation *invocation, char *const *words, struct error *error);
/* From the operands after the first `skipped`: "-- COMMAND..." or "FILE [-- ARG...]". */
cJSON *job_request_of_operands(struct invocation *invocation, int skipped, struct error *error);

/* The words as a `command`, or as `args`. */
cJSON *job_request_words(char *const *words, struct error *error);
