/* Gives a task the cards behind the device numbers of its order, and keeps it from the others. In an
 * image it also gives it the driver, which has to be of the very version that the node runs.
 *
 * CUDA numbers from 0 the cards that a process can open. So a task that can open only its own is told "0,1", whichever
 * they are. Any other task is told their indices on the machine, or their UUIDs where those are in doubt. UUIDs are the
 * last resort because many programs read the variable as numbers. */
#pragma once

#include "agent/gpus/driver_files.h"
#include "agent/gpus/roster.h"
#include "protocol/task_spec.h"

#define GRANT_VARIABLE "CUDA_VISIBLE_DEVICES"

struct grant_source {
    const struct roster *roster;
    const struct driver_files *files;
    const char *visible;   /* the agent's own variable, or NULL */
    bool can_deny_devices; /* of the keeper */
};

/* Refuses a task whose card has become unusable since it was placed. */
void grant_gpus(struct task_spec *spec, const struct grant_source *source);
