/* The last output of an attempt that fails, which goes to the server in its status.
 *
 * What comes through the pipes is remembered as it passes, so that it is there even if the disk is full. What goes to a
 * file does not pass the keeper. Once the task has failed, a process under its account reads the end of the file of its
 * errors, because the path is the user's to choose, and may hang or lead anywhere. */
#pragma once

#include "agent/keeper/stages/execution.h"

void tail_append(struct execution *execution, const char *bytes, size_t length);
/* For a KILLED execution with no process left. False while its file is being read: ask again when a child has been
 * reaped, and now and then. */
bool tail_is_ready(struct execution *execution, int64_t now_ms);
/* Once all of its output has been taken. NULL unless it has failed, and has any. Free it. */
char *tail_take(struct execution *execution);
