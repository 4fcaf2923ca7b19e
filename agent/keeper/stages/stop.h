/* The fourth stage: ending a task's processes. They first get the job's stop signal, and a grace in which to save their
 * work. When that has passed, or when none is left, the execution is KILLED.
 *
 * Both functions are for an execution that has been given its reason, and may be repeated. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* How long killed processes are waited for. One that is stuck in the kernel must not hold up the node. */
enum { STOP_KILL_WAIT_MS = 5000 };

/* One that has not been launched is KILLED at once. A later call can shorten the grace, never lengthen it. */
void stop_gracefully(struct execution *execution, int64_t grace_ms, int64_t now_ms);
void stop_kill(struct execution *execution, int64_t now_ms);
/* A task that only holds room gets no stop signal: its grace is for what runs beside it, which another task directs.
 * This kills it once it is stopping and none of that is left. */
void stop_release_room(struct execution *execution, int64_t now_ms);
