#include "cli/flags/invocation.h"
#include "cli/slurm/batch/launch.h"
#include "cli/slurm/table.h"

#include <sys/stat.h>
#include <unistd.h>

/* Only a link is replaced, so that Slurm's own programs are not lost. */
static bool check_place(const char *path, struct error *error)
{
    struct stat status;
    return lstat(path, &status) != 0 || S_ISLNK(status.st_mode) ||
           error_set(error, ERROR_CONFLICT, "%s is there already, and is no link: choose another folder", path);
}

static bool make_links(struct invocation *invocation, struct error *error)
{
    const char *folder = invocation->operands[0];
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (!program)
        return error_system(error, "cannot tell where this program is");
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_system(error, "cannot make the folder %s", folder);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const struct slurm_command *const *command = slurm_commands; *command; command++) {
        g_ptr_array_add(paths, g_build_filename(folder, (*command)->name, NULL));
        if (!check_place(paths->pdata[paths->len - 1], error))
            return false;
    }
    for (guint index = 0; index < paths->len; index++) {
        unlink(paths->pdata[index]);
        if (symlink(program, paths->pdata[index]) != 0)
            return error_system(error, "cannot make the link %s", (char *)paths->pdata[index]);
    }
    return true;
}

const struct command command_slurm_links = {
    .name = "slurm-links",
    .operands = "DIR",
    .summary = "Make sbatch, srun, squeue and the rest of Slurm's commands in a folder",
    .details = "Each is a link to this program. Put the folder in your PATH. Jobs that use srun need the folder on "
               "their nodes too.",
    .examples = "berth slurm-links slurm-bin",
    .run = make_links,
};

static bool start_script(struct invocation *invocation, struct error *error)
{
    return launch_script(invocation, invocation->operands, error);
}

const struct command command_slurm_script = {
    .name = "slurm-script",
    .operands = "FILE [ARG...]",
    .summary = "Start a batch job's script, in its task",
    .groups = {&remote_flags},
    .flags_end_at_operand = true,
    .run = start_script,
};
