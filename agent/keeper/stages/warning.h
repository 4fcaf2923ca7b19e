/* The signal that a task's leader gets so long before its time limit, so that it can save its state. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* For one that has just been launched. If its whole limit is shorter than the notice, it is warned halfway, as it needs
 * time to trap the signal. */
void warning_plan(struct execution *execution);
/* For a RUNNING one whose limit has changed. One that has been warned is warned again only if it is early again. */
void warning_follow_limit(struct execution *execution, int64_t now_ms);
/* Sends it if it is due, and drops it if the execution is no longer RUNNING. */
void warning_tick(struct execution *execution, int64_t now_ms);
