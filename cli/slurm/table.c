#include "cli/slurm/table.h"

/* It is expanded twice: to declare the commands, and to list them. */
/* clang-format off */
#define COMMANDS(COMMAND) \
    COMMAND(sbatch) \
    \
    COMMAND(srun) COMMAND(salloc) \
    \
    COMMAND(squeue) COMMAND(scancel) COMMAND(sacct) COMMAND(sinfo) COMMAND(scontrol) \
    \
    COMMAND(sacctmgr) COMMAND(sshare)
/* clang-format on */

#define DECLARE(name) extern const struct slurm_command slurm_##name;
COMMANDS(DECLARE)

#define LIST(name) &slurm_##name,
const struct slurm_command *const slurm_commands[] = {COMMANDS(LIST) NULL};

const struct slurm_command *slurm_find(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (const struct slurm_command *const *command = slurm_commands; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}
