/* What tasks use, and what a job has cost. */
#pragma once

#include "api/handler/call.h"
#include "protocol/task_status.h"

/* Adds what an attempt keeps of its use of processors: `cpu_seconds` and `gpu_utilisation`. */
void stats_put_kept(cJSON *object, const struct task_status *outcome);
