/* Where each rank's input comes from and its output goes. A file whose name differs by node or by rank is opened on
 * the nodes, and any other here. */
#pragma once

#include "cli/slurm/options.h"
#include "cli/slurm/step/target.h"
#include "cli/steps/ranks.h"

/* For a plan that has its ranks and its `cwd`. What it opens lasts as long as the process. */
bool files_plan(struct ranks_plan *plan, const struct options *options, const struct target *target, const cJSON *step,
                struct error *error);
