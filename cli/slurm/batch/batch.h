/* The job of a batch script, as sbatch and `berth submit` make it. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"
#include "cli/slurm/job/table.h"

#define BATCH_SYNTAX                                                     \
    {                                                                    \
        JOB_OPTIONS, SBATCH, {"SBATCH_"}, .options_end_at_operand = true \
    }

/* `options` have the script's directives already. `path` is NULL for a script that is no file, and `name` is for a job
 * that names none. */
cJSON *batch_job(const struct options *options, const char *script, const char *path, const char *name,
                 struct invocation *remote, struct error *error);
