#include "cli/flags/encode.h"
#include "cli/flags/input.h"
#include "cli/follow/inside.h"
#include "cli/remote.h"
#include "cli/text/terminal.h"
#include "protocol/mpi.h"
#include "protocol/variables.h"

#include <string.h>
#include <unistd.h>

/* Open MPI names its shared memory by the machine, so two members on one would take each other's. */
#define OWN_SHARED_MEMORY                                                                                    \
    "export OMPI_MCA_btl_vader_backing_directory=\"$TMPDIR\" OMPI_MCA_osc_sm_backing_directory=\"$TMPDIR\" " \
    "OMPI_MCA_osc_rdma_backing_directory=\"$TMPDIR\"; "

/* Returns the id of the member's task, for the caller to free. */
static char *find_member(const char *name, struct error *error)
{
    const char *job = g_getenv("BERTH_JOB_ID"), *path = g_getenv(MPI_HOSTS_VARIABLE);
    if (!job || !path) {
        error_invalid(error, NULL, "this is for task 0 of a job with --mpi; elsewhere, use `berth exec`");
        return NULL;
    }
    g_autofree char *hosts = input_read(path, error), *start = g_strconcat(name, ":", NULL);
    if (!hosts)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(hosts, "\n", -1);
    for (unsigned index = 0; lines[index]; index++)
        if (g_str_has_prefix(lines[index], start))
            return g_strdup_printf("%s.%u", job, index);
    error_invalid(error, NULL, "no member of this job is called \"%s\"; $" MPI_HOSTS_VARIABLE " lists them", name);
    return NULL;
}

/* Those that were set since the task started, as by `module load`. A member has its own of the rest. */
static cJSON *changed_variables(void)
{
    cJSON *variables = cJSON_CreateObject();
    const char *marks = g_getenv(MPI_MARKS_VARIABLE);
    for (char **entry = environ; marks && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        g_autofree char *name = g_strndup(*entry, length), *mark = mpi_mark(*entry);
        if (length > 0 && (*entry)[length] && !strstr(marks, mark) && !g_str_has_prefix(name, "BERTH_") &&
            !variable_is_local(name) && g_utf8_validate(*entry, -1, NULL) && !json_get(variables, name))
            cJSON_AddStringToObject(variables, name, *entry + length + 1);
    }
    return variables;
}

static bool rsh(struct invocation *invocation, struct error *error)
{
    const char *name = invocation->operands[0];
    g_autofree char *task = find_member(name, error);
    if (!task)
        return false;
    g_autofree char *words = g_strjoinv(" ", (char **)invocation->operands + 1);
    g_autofree char *line = g_strconcat(g_str_has_prefix(name, MPI_ALIAS_PREFIX) ? OWN_SHARED_MEMORY : "", words, NULL);
    g_autoptr(cJSON) parameters =
        encode_object_of("command", cJSON_CreateStringArray((const char *[]){"/bin/sh", "-c", line}, 3));
    cJSON_AddItemToObject(parameters, "env", changed_variables());
    struct client_stream stream = {
        task, "exec", parameters, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, .waits_for_start = true};
    g_autoptr(cJSON) result = inside_run(invocation, &stream, true, error);
    if (json_get(result, "message"))
        terminal_note("berth: %s", json_get_text(result, "message", ""));
    return result || stream.must_close || g_str_equal(error->code, CLIENT_STREAM_UNREAD);
}

const struct command command_rsh = {
    .name = "rsh",
    .operands = "MEMBER COMMAND...",
    .summary = "Run a command in a member of this MPI job",
    .details =
        "mpirun calls this in place of ssh. MEMBER is a name from $" MPI_HOSTS_VARIABLE ". The words are joined, "
        "and a shell runs them as `berth exec -i` would, with the variables that were set since this task started.",
    .examples = "berth rsh node2 hostname",
    .groups = {&remote_flags},
    .flags_end_at_operand = true,
    .failure_status = EXIT_NO_TASK_CODE,
    .run = rsh,
};
