#include "support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folder.h"
#include "support/wait.h"

enum { STOP_TIMEOUT_MS = 15000 };

static GPtrArray *processes;

static void stop_all(void)
{
    for (guint i = processes->len; i-- > 0;)
        process_stop(processes->pdata[i]);
}

static char **make_environment(const char *const *extra)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; extra && *extra; extra++)
        g_strv_builder_add(builder, *extra);
    g_auto(GStrv) given = g_strv_builder_end(builder);
    g_strv_builder_addv(builder, (const char **)given);

    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "BERTH_") || strcasestr(*name, "_proxy") || g_environ_getenv(given, *name))
            continue;
        g_autofree char *variable = g_strconcat(*name, "=", g_getenv(*name), NULL);
        g_strv_builder_add(builder, variable);
    }
    return g_strv_builder_end(builder);
}

static void prepare_child(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void process_restart(struct process *process)
{
    cr_assert(!process_is_running(process), "%s still runs", process->argv[0]);
    int log = open(process->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    g_autoptr(GError) failure = NULL;
    bool started =
        g_spawn_async_with_fds(NULL, process->argv, process->env, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                               prepare_child, NULL, &process->pid, -1, log, log, &failure);
    close(log);
    if (!started)
        cr_assert_fail("%s", failure->message);
}

struct process *process_start(const char *name, const char *const *argv, const char *const *env)
{
    struct process *process = g_new0(struct process, 1);
    /* The folder is made first, so that it is removed last. */
    process->log_path = folder_path("%s-%u.log", name, processes ? processes->len : 0);
    if (!processes) {
        processes = g_ptr_array_new();
        atexit(stop_all);
    }
    g_ptr_array_add(processes, process);
    process->argv = g_strdupv((char **)argv);
    process->env = make_environment(env);
    process_restart(process);
    return process;
}

static void reap(struct process *process, int options)
{
    int status;
    if (!process->pid || waitpid(process->pid, &status, options) != process->pid)
        return;
    process->pid = 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_is_running(struct process *process)
{
    reap(process, WNOHANG);
    return process->pid != 0;
}

void process_signal(struct process *process, int signal)
{
    if (process->pid)
        kill(process->pid, signal);
}

int process_wait(struct process *process)
{
    WAIT_UNTIL(!process_is_running(process));
    return process->status;
}

int process_kill(struct process *process)
{
    process_signal(process, SIGKILL);
    reap(process, 0);
    return process->status;
}

int process_stop(struct process *process)
{
    process_signal(process, SIGCONT);
    process_signal(process, SIGTERM);
    int64_t deadline_ms = clock_monotonic_ms() + STOP_TIMEOUT_MS;
    while (process_is_running(process) && clock_monotonic_ms() < deadline_ms)
        g_usleep(WAIT_PAUSE_US);
    return process_kill(process);
}

const char *process_log(const struct process *process)
{
    return folder_read(process->log_path);
}

bool process_printed(const struct process *process, const char *text)
{
    return strstr(process_log(process), text) != NULL;
}
