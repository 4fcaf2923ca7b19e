/* What this machine has to offer, apart from its GPUs, which come and go (agent/gpus/). */
#pragma once

#include "agent/config.h"

/* The `resources`, `labels`, `address` and `version` of a heartbeat: what is detected, under what the flags say.
 * The disk is that of `data_dir`. NULL if a flag is wrong. */
cJSON *machine_describe(const struct agent_config *config, const char *data_dir, struct error *error);

/* How many of a machine's or a container's bytes of memory are offered. The rest is for the system and the agent. */
int64_t machine_memory_for_tasks(int64_t total_bytes);
