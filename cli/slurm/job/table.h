/* Every option of sbatch, srun and salloc, in one table. Each is obeyed, refused by name, or cannot change what runs.
 */
#pragma once

#include "cli/slurm/options.h"

/* For a syntax's `variant`. */
enum { SBATCH = 1, SRUN = 2, SALLOC = 4 };

extern const struct slurm_option JOB_OPTIONS[];
