#include "agent/attempts/mpi.h"

#include "agent/attempts/own_program.h"
#include "agent/attempts/variables.h"
#include "base/text.h"
#include "protocol/mpi.h"

#include <string.h>

/* Linux takes no variable of more than 128 KiB. */
enum { MARKS_MAX = 10000 };

/* A colon would end the name for MPICH. */
static GStrv name_members(char **addresses)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GHashTable) taken = g_hash_table_new(text_hash, g_str_equal);
    for (unsigned index = 0; addresses[index]; index++) {
        g_autofree char *alias = g_strdup_printf(MPI_ALIAS_PREFIX "%u.%u", index / 256, index % 256);
        bool is_fit = g_hash_table_add(taken, addresses[index]) && !strchr(addresses[index], ':');
        g_strv_builder_add(names, is_fit ? addresses[index] : index > 0 ? alias : g_get_host_name());
    }
    return g_strv_builder_end(names);
}

static void give_hosts(struct hostfiles *hostfiles, struct task_spec *spec, char **names)
{
    g_autoptr(GString) open_mpi = g_string_new(NULL), mpich = g_string_new(NULL);
    for (; *names; names++) {
        g_string_append_printf(open_mpi, "%s slots=%u\n", *names, spec->mpi_slots);
        g_string_append_printf(mpich, "%s:%u\n", *names, spec->mpi_slots);
    }
    hostfiles_give(hostfiles, spec, HOSTFILE_OPEN_MPI, open_mpi->str,
                   (const char *[]){"OMPI_MCA_orte_default_hostfile", NULL});
    hostfiles_give(hostfiles, spec, HOSTFILE_MPICH, mpich->str,
                   (const char *[]){"HYDRA_HOST_FILE", MPI_HOSTS_VARIABLE, NULL});
}

static void give_launcher(struct task_spec *spec, const char *program)
{
    const char *arguments = "rsh";
    if (spec->image) {
        program = LOADER_IN_IMAGE;
        arguments = LOADER_ARGUMENTS " rsh";
    }
    g_autofree char *command = g_strconcat(program, " ", arguments, NULL);
    variables_give(spec, "OMPI_MCA_plm_rsh_agent", command);
    variables_give(spec, "HYDRA_LAUNCHER_EXEC", program);
    variables_give(spec, "HYDRA_LAUNCHER_EXTRA_ARGS", arguments);
}

/* This path leads each member's ranks to its own directory, even one that their account cannot reach from the root. A
 * shell would go wrong with it as soon as it changed directory, so any other command gets a link
 * (keeper/stages/link.h). */
static void share_fresh_directory(struct task_spec *spec)
{
    g_autofree char *name = g_path_get_basename(spec->command->len > 0 ? spec->command->pdata[0] : "");
    if (!spec->cwd && !spec->image && (g_str_has_prefix(name, "mpirun") || g_str_has_prefix(name, "mpiexec")))
        variables_give(spec, "PWD", "/proc/self/cwd");
}

void mpi_provide(struct hostfiles *hostfiles, struct task_spec *spec, const char *program)
{
    static const char *const settings[][2] = {
        {"HYDRA_LAUNCHER", "rsh"},
        {"HYDRA_RMK", "user"},
        /* MPICH would give every rank task 0's GPUs and TMPDIR. `berth rsh` passes on the variables that matter. */
        {"HYDRA_ENV", "none"},
        /* Not through Slurm, whose variables the job may have. */
        {"OMPI_MCA_plm", "rsh"},
        {"OMPI_MCA_ras", "^slurm"},
        /* Only task 0 has a credential, and what a command leaves in the background is killed. */
        {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
        {"OMPI_MCA_orte_leave_session_attached", "1"},
        {"OMPI_MCA_plm_rsh_num_concurrent", "4096"},
        {"OMPI_MCA_orte_keep_fqdn_hostnames", "1"},
        /* Each job on a node would bind its ranks to the same first cores. */
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    };
    g_auto(GStrv) addresses = hostfiles_addresses(hostfiles, spec);
    if (!addresses || spec->refusal)
        return;
    g_auto(GStrv) names = name_members(addresses);
    give_hosts(hostfiles, spec, names);
    give_launcher(spec, program);
    share_fresh_directory(spec);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        variables_give(spec, settings[i][0], settings[i][1]);
}

void mpi_mark_variables(struct task_spec *spec)
{
    g_autoptr(GString) marks = g_string_new(NULL);
    for (guint i = 0; i < MIN(spec->environment->len, MARKS_MAX); i++) {
        g_autofree char *mark = mpi_mark(spec->environment->pdata[i]);
        g_string_append(marks, mark);
    }
    task_spec_add_variable(spec, MPI_MARKS_VARIABLE, marks->str);
}
