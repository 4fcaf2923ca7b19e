/* The running job that a step goes into, or that salloc holds.
 *
 * step/ is srun and salloc, over the client of steps in cli/steps/:
 *
 *      target.h     the job and its nodes                holder.h        a job that lasts as long as this process
 *      demand.h     from options to a step's request     files.h         --input, --output and --error
 *      programs.h   --multi-prog                         environment.h   what the ranks inherit and are told */
#pragma once

#include "cli/slurm/allocation.h"
#include "cli/steps/driver.h"

struct target {
    cJSON *job;
    cJSON *tasks; /* an array, as variables_set_job() takes it */
    struct allocation allocation;
    bool is_callers; /* the caller's SLURM_* variables describe it */
    bool is_own;     /* it was made for this step, and with its options */
};

/* `id` is as --jobid has it. The target is to be released either way. */
bool target_find(struct target *target, const struct driver *driver, const char *id, struct error *error);
void target_release(struct target *target);

/* The task that its steps belong to. */
const cJSON *target_task(const struct target *target);
/* Its SLURM_JOB_ID. */
int64_t target_number(const struct target *target);
/* The place among `tasks` of the first one on that node, or -1. */
int target_find_node(const struct target *target, const char *name);
