/* The pipes that carry a task's stdout and stderr to the keeper, which writes them to the attempt's logs. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Adds the pipe to the runtime's epoll. `write_fd` is the task's end, and the caller's to close even on failure. */
bool output_open(struct output_pipe *pipe, int *write_fd, struct error *error);
/* Moves one read's worth into the logs. Returns whether there was any. */
bool output_read(struct output_pipe *pipe);
/* Reads what is left in both pipes, and closes them and the logs. */
void output_finish(struct execution *execution);
