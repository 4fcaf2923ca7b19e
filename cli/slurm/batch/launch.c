#include "cli/slurm/batch/launch.h"

#include "agent/keeper/process/script.h"
#include "base/units.h"
#include "cli/flags/input.h"
#include "cli/remote.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/batch/script.h"
#include "cli/slurm/job/environment.h"
#include "cli/slurm/variables.h"
#include "protocol/variables.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define THREADS "OMP_NUM_THREADS"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static cJSON *ask(struct invocation *invocation, const char *path, bool is_list, struct error *error)
{
    for (bool is_away = false;;) {
        cJSON *answer =
            is_list ? remote_list(invocation, path, REMOTE_ALL, error) : remote_get(invocation, path, error);
        if (answer || !remote_wait_to_retry(error, &is_away))
            return answer;
    }
}

/* An array, as variables.h wants it. */
static cJSON *ask_for_tasks(struct invocation *invocation, const cJSON *job, const char *index, struct error *error)
{
    bool is_gang = json_get_bool(job, "gang");
    const char *id = json_get_text(job, "id", "");
    g_autofree char *own = g_strconcat(id, ".", index, NULL);
    g_autofree char *path = is_gang ? remote_path("jobs", id, "/tasks") : remote_path("tasks", own, NULL);
    g_autoptr(cJSON) answer = ask(invocation, path, is_gang, error);
    if (!answer || is_gang)
        return cJSON_DetachItemFromObjectCaseSensitive(answer, "items");
    cJSON *tasks = cJSON_CreateArray();
    cJSON_AddItemToArray(tasks, g_steal_pointer(&answer));
    return tasks;
}

static void set(char ***variables, const char *name, const char *value)
{
    *variables = g_environ_setenv(*variables, name, value, TRUE);
}

static void set_number(char ***variables, const char *name, int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    set(variables, name, units_format_integer(number, text));
}

/* Slurm gives a job that does not bring all its variables those of a login, where `module` and the like are set up. The
 * node's own PATH gives way to that login's. What the profile prints comes before the first NUL, and an empty entry
 * ends the list, as a daemon that it starts may keep the pipe open. */
static void add_login(char ***variables, const cJSON *job)
{
    const cJSON *named = json_get(job, "env");
    const char *export = json_get_text(named, ALLOCATION_EXPORT, NULL);
    bool has_all = environment_exports_all(export);
    const struct passwd *account = getpwuid(getuid());
    if (!account || (has_all && !allocation_option(job, "get-user-env")) || (export && g_str_equal(export, "NIL")))
        return;
    char *words[] = {account->pw_shell, "-login", "-c", "printf '\\0'; env -0; printf '\\0'", NULL};
    int fd;
    if (!g_spawn_async_with_pipes(NULL, words, NULL, G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                  NULL, NULL, NULL, &fd, NULL, NULL))
        return;
    FILE *output = fdopen(fd, "r");
    g_autofree char *entry = NULL;
    size_t room = 0;
    for (bool is_first = true; getdelim(&entry, &room, '\0', output) > 0 && (is_first || *entry); is_first = false) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (!is_first && pair[0] && pair[1])
            *variables = g_environ_setenv(*variables, pair[0], pair[1],
                                          g_str_equal(pair[0], "PATH") && !has_all && !json_get(named, "PATH"));
    }
    fclose(output);
}

/* Under Slurm a program counts the cores that it is bound to. Berth binds none, so its own variable has to say. */
static void set_threads(char ***variables, const cJSON *job)
{
    struct allocation allocation = allocation_of(job);
    if (json_get(json_get(job, "env"), THREADS))
        return;
    set_number(variables, THREADS,
               allocation.tasks > allocation.nodes ? allocation.cpus_per_task : allocation.cpus_per_node);
    const char *before = g_environ_getenv(*variables, VARIABLE_GIVEN);
    g_autofree char *given =
        g_strconcat(before ? before : "", " " THREADS "=", g_environ_getenv(*variables, THREADS), NULL);
    set(variables, VARIABLE_GIVEN, given);
}

static GStrv make_variables(const cJSON *job, const cJSON *tasks, int node)
{
    char **variables = g_environ_unsetenv(g_get_environ(), ALLOCATION_SCRIPT_PATH);
    add_login(&variables, job);
    variables_drop_native(&variables);
    variables_set_job(&variables, job, tasks);
    variables_set_node(&variables, job, tasks, node);
    set_threads(&variables, job);
    /* Its token knows nothing of the user's default queue, but a job that named no partition is in that. */
    if (!allocation_option(job, "partition"))
        variables = g_environ_setenv(variables, "BERTH_QUEUE", json_get_text(job, "queue", ""), FALSE);
    set(&variables, "ENVIRONMENT", "BATCH");
    set(&variables, "HOSTNAME", g_get_host_name());
    set(&variables, "SLURM_NODE_ALIASES", "(null)");
    set_number(&variables, "SLURM_PROCID", node);
    set_number(&variables, "SLURM_GTIDS", node);
    set_number(&variables, "SLURM_LOCALID", 0);
    set_number(&variables, "SLURM_PRIO_PROCESS", 0);
    set_number(&variables, "SLURM_TASK_PID", getpid());
    set_number(&variables, "SLURM_JOB_UID", getuid());
    set_number(&variables, "SLURM_JOB_GID", getgid());
    return variables;
}

/* The file is the task's own, but its folder is not, so it is written in place. Returns the user's text. */
static char *restore_script(const char *path, struct error *error)
{
    size_t length;
    g_autofree char *command = input_read_unbounded(path, &length, error);
    const char *script = script_of_command(command);
    if (command && !script)
        error_invalid(error, NULL, "%s is not a batch job's script", path);
    if (!script)
        return NULL;
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(script, file) >= 0;
    if (file && fclose(file) == 0 && is_written)
        return g_strdup(script);
    error_system(error, "cannot write %s", path);
    return NULL;
}

bool launch_script(struct invocation *invocation, char *const *words, struct error *error)
{
    const char *id = g_getenv("BERTH_JOB_ID"), *index = g_getenv("BERTH_TASK_INDEX");
    if (!id || !index)
        return error_invalid(error, NULL, "only a task runs this");
    g_autofree char *path = remote_path("jobs", id, NULL);
    g_autoptr(cJSON) job = ask(invocation, path, false, error);
    g_autoptr(cJSON) tasks = job ? ask_for_tasks(invocation, job, index, error) : NULL;
    g_autofree char *script = tasks ? restore_script(words[0], error) : NULL;
    if (!script)
        return false;
    g_clear_pointer(&invocation->client, client_free);
    int node = json_get_bool(job, "gang") ? (int)g_ascii_strtoll(index, NULL, 10) : 0;
    g_auto(GStrv) variables = make_variables(job, tasks, node), interpreter = script_arguments(script, words[0]);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)interpreter);
    g_strv_builder_addv(builder, (const char **)words + 1);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    signal(SIGPIPE, SIG_DFL);
    execvpe(arguments[0], arguments, variables);
    invocation->exit_status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    fprintf(stderr, "berth: cannot run the script's interpreter %s: %s\n", arguments[0], g_strerror(errno));
    return true;
}
