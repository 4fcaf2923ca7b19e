/* What an attempt uses. Its processors' time is the cgroup's count, or else that of the processes which have been
 * reaped and of those that the last sample found. Its GPUs' use is the mean of the agent's readings. */
#pragma once

#include "agent/keeper/stages/execution.h"

#include <cJSON.h>
#include <sys/resource.h>

/* For each process of the execution's that the keeper reaps. */
void use_take_exit(struct execution *execution, const struct rusage *usage);
void use_take_gpus(struct runtime *runtime, struct bytes encoded, int64_t now_ms);

/* For one that has been launched: measures it now, and returns the figures as the API shows them. */
cJSON *use_describe(struct execution *execution, int64_t now_ms);
/* For one that has been launched, and has ended: puts the figures in its status. */
void use_collect(struct execution *execution);
