/* The list of Slurm's commands. To add one, define `const struct slurm_command slurm_NAME` and give it a line in
 * table.c. */
#pragma once

#include "cli/slurm/command.h"

/* Ends with NULL. */
extern const struct slurm_command *const slurm_commands[];

/* By the last part of the path that this program was called by. NULL if that is none of them. */
const struct slurm_command *slurm_find(const char *path);
