/* From srun's options to what a step asks of its job. The command line goes first, then the variables by which the job
 * tells of itself, and then the job. */
#pragma once

#include "cli/slurm/options.h"
#include "cli/slurm/step/target.h"

struct demand {
    cJSON *request; /* for POST /v1/tasks/{id}/steps; it lacks a name */
    /* As ranks_plan_deal() takes them. */
    uint32_t block, gpus_per_rank;
};

/* The text of an option that is on the command line, or NULL. */
const char *demand_flag(const struct options *options, const char *name);
bool demand_read(struct demand *demand, const struct options *options, const struct target *target,
                 struct error *error);
