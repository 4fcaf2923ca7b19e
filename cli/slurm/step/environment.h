/* What a step's ranks inherit from the caller, and the SLURM_* variables that tell them of their job and their place.
 */
#pragma once

#include "cli/slurm/options.h"
#include "cli/slurm/step/target.h"
#include "cli/steps/ranks.h"

/* The caller's whole environment, with the target's variables in place of any other job's. Free it. */
char **environment_for_target(const struct target *target);
/* For a plan that has its ranks. */
void environment_plan(struct ranks_plan *plan, const struct options *options, const struct target *target,
                      const cJSON *step);
