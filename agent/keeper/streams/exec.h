/* The parts of the kind `exec`, for others that run a command beside the task. The stream's `state` is its beside. */
#pragma once

#include "agent/keeper/stages/execution.h"
#include "agent/keeper/streams/stream.h"

/* On three pipes, or on a terminal if there is a size for one. */
bool exec_start(struct stream *stream, struct execution *execution, char **command, const cJSON *terminal,
                GHashTable *variables, struct error *error);
void exec_watch(struct stream *stream);
void exec_stop(struct stream *stream);
void exec_release(struct stream *stream);
