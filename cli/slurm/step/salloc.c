/* salloc: a job that holds its nodes while a command runs here. */
#include "base/units.h"
#include "cli/slurm/job/request.h"
#include "cli/slurm/job/table.h"
#include "cli/slurm/step/environment.h"
#include "cli/slurm/step/holder.h"
#include "cli/text/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNNAMED "interactive"

enum { SIGNAL_STATUS = 128 };

static void tell(const struct slurm_call *call, const char *before, int64_t number, const char *after)
{
    if (!options_find(call->options, "quiet"))
        terminal_note("salloc: %s %" PRId64 "%s", before, number, after);
}

static bool start(char **words, const struct driver *driver, const struct target *target, pid_t *pid,
                  struct error *error)
{
    char *shell[] = {(char *)(g_getenv("SHELL") ? g_getenv("SHELL") : "/bin/sh"), NULL};
    g_auto(GStrv) variables = environment_for_target(target);
    words = words[0] ? words : shell;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &driver->mask_before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(pid, words[0], NULL, &attributes, words, variables);
    /* A script without a first line is the shell's to run. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", "-c", "exec \"$0\" \"$@\"", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) through_shell = g_strv_builder_end(builder);
    if (failure == ENOEXEC)
        failure = posix_spawn(pid, through_shell[0], NULL, &attributes, through_shell, variables);
    posix_spawnattr_destroy(&attributes);
    return !(errno = failure) || error_system(error, "cannot run %s", words[0]);
}

/* A terminal gives the command its SIGINT and SIGQUIT itself. Returns false if this process was told to end. */
static bool await_command(const struct slurm_call *call, const struct driver *driver, const struct holder *holder,
                          int64_t number, pid_t pid, int revoking_signal, struct task_status *status)
{
    int wait_status = 0;
    for (bool has_told = false; waitpid(pid, &wait_status, WNOHANG) == 0;) {
        if (!has_told && (has_told = holder_has_ended(holder))) {
            tell(call, "Job allocation", number, " has been revoked.");
            kill(pid, revoking_signal);
        }
        int signal_number = driver_wait(driver, NULL, 0, INT64_MAX);
        if (signal_number == SIGTERM || signal_number == SIGHUP) {
            kill(pid, signal_number);
            status->signal = signal_number;
            return false;
        }
        if (signal_number == SIGUSR1 || signal_number == SIGUSR2)
            kill(pid, signal_number);
    }
    status->exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : NO_EXIT_CODE;
    status->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return true;
}

/* For the command, when its job ends first; 0 for none. */
static bool read_revoking_signal(const struct options *options, int *signal_number, struct error *error)
{
    const char *text = options_text(options, "kill-command");
    *signal_number = !text ? 0 : isatty(STDIN_FILENO) ? SIGHUP : SIGTERM;
    return !text || !*text || units_parse_signal(text, signal_number, error) || options_blame("kill-command", error);
}

static bool run(struct slurm_call *call, struct error *error)
{
    __attribute__((cleanup(driver_close))) struct driver driver = {0};
    __attribute__((cleanup(target_release))) struct target target = {0};
    if (g_strcmp0(call->operands[0], ":") == 0)
        return request_refuse_heterogeneous(error);
    int revoking_signal;
    struct client *client =
        read_revoking_signal(call->options, &revoking_signal, error) ? remote_client(call->remote, error) : NULL;
    if (!client || !driver_open(&driver, "salloc", client, error))
        return false;
    if (options_find(call->options, "no-shell")) {
        int64_t number = holder_leave_running(call, &driver, "no-shell", error);
        if (number)
            tell(call, "Granted job allocation", number, "");
        return number != 0;
    }
    struct holder *holder = holder_open(call, &driver, UNNAMED, &target, error);
    if (!holder)
        return false;
    int64_t number = target_number(&target);
    tell(call, "Granted job allocation", number, "");
    pid_t pid;
    struct task_status status = {.exit_code = 1};
    bool has_started = start(call->operands, &driver, &target, &pid, error);
    bool has_status = !has_started || await_command(call, &driver, holder, number, pid, revoking_signal, &status);
    tell(call, "Relinquishing job allocation", number, "");
    holder_close(holder, has_status ? &status : NULL);
    call->exit_status = status.signal ? SIGNAL_STATUS + status.signal : status.exit_code;
    return has_started;
}

const struct slurm_command slurm_salloc = {
    "salloc",
    "[COMMAND [ARGUMENT...]]",
    "Hold nodes for srun while a command, or your shell, runs here",
    {JOB_OPTIONS, SALLOC, {"SALLOC_"}, .options_end_at_operand = true},
    run,
};
