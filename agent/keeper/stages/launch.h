/* The second stage: starting a task's processes. The loop waits only until a process exists. What that then does on its
 * way to the task's program is in child.h. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* For an execution that has been prepared. Leaves it RUNNING, or else KILLED with the cause. */
void launch_leader(struct execution *execution, int64_t now_ms);
/* Starts another process with the leader's account, environment, directory and limits. Without `streams` its output
 * is dropped. Returns its pid, or -1. */
pid_t launch_beside(struct execution *execution, char **arguments, const struct child_streams *streams,
                    struct error *error);

/* Ends one that has no process: as the node's failure, or as the task's own if its spec says so. */
void launch_refuse(struct execution *execution, const char *message, int64_t now_ms);
/* Gives each execution whose leader could not run its program the cause, and likewise each process beside one.
 * Call it before taking an exit. */
void launch_take_failures(const struct runtime *runtime);
