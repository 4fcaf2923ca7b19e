/* The third stage: following a task that runs. It is stopped if it passes its time limit or its memory, or fails its
 * health checks (health.h). When its leader ends, the exit status and the kernel's OOM killer tell why. Its output is
 * read meanwhile (output.h). */
#pragma once

#include "agent/keeper/stages/execution.h"

#include <sys/resource.h>

/* When watch_tick() next has something to do, health checks aside. */
int64_t watch_due_ms(const struct execution *execution);
/* Samples its memory, and acts on a deadline that has passed. */
void watch_tick(struct execution *execution, int64_t now_ms);
/* The leader has been reaped. */
void watch_take_exit(struct execution *execution, int wait_status, const struct rusage *usage, int64_t now_ms);
