#include "agent/keeper/stages/execution.h"

#include "agent/keeper/confinement/cgroup.h"
#include "agent/keeper/data/workspace.h"
#include "agent/keeper/process/script.h"
#include "agent/keeper/stages/orphans.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

/* A pipe holds at most 1 MiB, unless root has allowed more. */
enum { LAST_READS_MAX = 64 };

enum { DRAIN_MS = 2000 };

struct execution *execution_new(const struct host *host, struct attempt_record *record, struct task_spec *spec)
{
    struct execution *execution = g_new(struct execution, 1);
    *execution = (struct execution){
        .host = host,
        .record = record,
        .spec = spec,
        .outcome = {.exit_code = NO_EXIT_CODE},
        .deadline_ms = EXECUTION_NEVER,
        .sessions = g_array_new(FALSE, FALSE, sizeof(pid_t)),
        .outlets = {{execution, -1}, {execution, -1}},
        .sampler.due_ms = EXECUTION_NEVER,
        .health.due_ms = EXECUTION_NEVER,
    };
    log_writer_init(&execution->logs, LOG_FOLDER_NAME, record->attempt, &record->logs, spec->log_cap_bytes);
    return execution;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* Starts the process if all `is_ready`, and closes the launch's descriptors either way. */
static pid_t start(struct execution *execution, struct launch *launch, bool is_ready, struct error *error)
{
    const struct host *host = execution->host;
    if (is_ready && host->cgroup)
        is_ready = (launch->cgroup_fd = cgroup_make(host->cgroup, execution->spec, error)) >= 0;
    launch->directory = execution->directory ? execution->directory : "/";
    pid_t pid = is_ready ? launcher_start(host->launcher, launch, error) : -1;
    close_if_open(launch->stdout_fd);
    close_if_open(launch->stderr_fd);
    close_if_open(launch->cgroup_fd);
    close_if_open(launch->script_fd);
    return pid;
}

static struct launch plain_launch(const struct execution *execution, char **arguments)
{
    return (struct launch){.spec = execution->spec,
                           .arguments = arguments,
                           .stdout_fd = -1,
                           .stderr_fd = -1,
                           .cgroup_fd = -1,
                           .script_fd = -1};
}

pid_t execution_launch_beside(struct execution *execution, char **arguments, struct error *error)
{
    struct launch launch = plain_launch(execution, arguments);
    return start(execution, &launch, true, error);
}

static bool open_outlet(struct outlet *outlet, int *write_fd, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "the node cannot make a pipe for the task's output");
    outlet->fd = ends[0];
    *write_fd = ends[1];
    /* Opening /dev/stdout opens the pipe anew, which only its owner may. */
    const struct task_spec *spec = outlet->execution->spec;
    if (spec->changes_account && fchown(*write_fd, spec->uid, spec->gid) != 0)
        return error_system(error, "the node cannot give the task's account its output");
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = outlet};
    return (fcntl(outlet->fd, F_SETFL, O_NONBLOCK) == 0 &&
            epoll_ctl(outlet->execution->host->outlets_fd, EPOLL_CTL_ADD, outlet->fd, &event) == 0) ||
           error_system(error, "the node cannot watch the task's output");
}

static void close_outlet(struct outlet *outlet)
{
    if (outlet->fd < 0)
        return;
    /* Closing alone would not do: a child that has just been forked holds a copy. */
    epoll_ctl(outlet->execution->host->outlets_fd, EPOLL_CTL_DEL, outlet->fd, NULL);
    close(outlet->fd);
    outlet->fd = -1;
}

static bool prepare_output(struct execution *execution, struct launch *launch, struct error *error)
{
    launch->output = execution->spec->output;
    return launch->output || (open_outlet(&execution->outlets[LOG_STDOUT], &launch->stdout_fd, error) &&
                              open_outlet(&execution->outlets[LOG_STDERR], &launch->stderr_fd, error));
}

/* Returns the arguments that run it, or NULL. */
static char **prepare_script(struct execution *execution, struct launch *launch, struct error *error)
{
    const struct task_spec *spec = execution->spec;
    execution->script = workspace_write_script(spec, error);
    if (!execution->script)
        return NULL;
    if (!spec->changes_account || execution->host->is_reachable)
        return script_arguments(spec->script, execution->script);
    launch->script_fd = open(execution->script, O_RDONLY | O_CLOEXEC);
    if (launch->script_fd >= 0)
        return script_arguments(spec->script, LAUNCH_SCRIPT_PATH);
    error_system(error, "cannot open the task's script");
    return NULL;
}

static pid_t start_leader(struct execution *execution, struct error *error)
{
    const struct task_spec *spec = execution->spec;
    if (!spec->cwd && !(execution->directory = workdir_pool_take(execution->host->directories, spec, error)))
        return -1;
    struct launch launch = plain_launch(execution, NULL);
    execution->arguments =
        spec->script ? prepare_script(execution, &launch, error) : g_strdupv((char **)spec->command->pdata);
    if (!(launch.arguments = execution->arguments))
        return -1;
    launch.may_share_memory = true;
    return start(execution, &launch, prepare_output(execution, &launch, error), error);
}

void execution_launch(struct execution *execution, int64_t now_ms)
{
    const struct task_spec *spec = execution->spec;
    struct error error;
    pid_t pid = start_leader(execution, &error);
    if (pid < 0) {
        execution_refuse(execution, error.message, now_ms);
        return;
    }
    execution->phase = PHASE_RUNNING;
    execution->pid = pid;
    execution->is_leader_alive = true;
    processes_add(execution->sessions, pid);
    execution->sampler = memory_sampler_start(execution->host->cgroup ? 0 : spec->memory_bytes, now_ms);
    if (spec->time_limit_ms > 0)
        execution->deadline_ms = now_ms + spec->time_limit_ms;
    if (spec->health_command->len > 0)
        execution->health.due_ms = now_ms + spec->health_interval_ms;
}

static void give_reason(struct execution *execution, enum end_reason reason, char *message)
{
    if (execution->outcome.reason) {
        g_free(message);
        return;
    }
    execution->outcome.reason = reason;
    execution->outcome.message = message;
}

void execution_kill(struct execution *execution, enum end_reason reason, char *message, int64_t now_ms)
{
    give_reason(execution, reason, message);
    if (execution->phase == PHASE_KILLED)
        return;
    execution->phase = PHASE_KILLED;
    execution->deadline_ms = now_ms + STRAYS_PATIENCE_MS;
    /* The rest become strays. Once the first process has been reaped, its pid may be another's. */
    if (execution->is_leader_alive) {
        processes_kill_group_of(execution->pid);
        kill(execution->pid, SIGKILL);
    }
    if (execution->host->cgroup && execution->pid > 0)
        cgroup_kill(execution->host->cgroup, execution->record->attempt);
}

void execution_stop(struct execution *execution, enum end_reason reason, char *message, int64_t grace_ms,
                    int64_t now_ms)
{
    give_reason(execution, reason, message);
    switch (execution->phase) {
    case PHASE_QUEUED:
        execution_kill(execution, reason, NULL, now_ms);
        break;
    case PHASE_RUNNING:
        execution->phase = PHASE_GRACE;
        execution->deadline_ms = now_ms + grace_ms;
        processes_signal_tree(execution->pid, execution->spec->kill_signal, execution->sessions);
        break;
    case PHASE_GRACE:
    case PHASE_DRAINING:
        execution->deadline_ms = MIN(execution->deadline_ms, now_ms + grace_ms);
        break;
    case PHASE_KILLED:
        break;
    }
}

void execution_refuse(struct execution *execution, const char *message, int64_t now_ms)
{
    bool is_own_fault = execution->spec->lacks_account;
    execution->outcome.is_outage = execution->spec->meets_outage;
    execution->outcome.exit_code = is_own_fault ? LAUNCH_CANNOT_RUN : NO_EXIT_CODE;
    execution_kill(execution, is_own_fault ? REASON_EXITED : REASON_LAUNCH_FAILED, g_strdup(message), now_ms);
}

void execution_take_launch_failure(struct execution *execution, const struct launch_failure *failure)
{
    give_reason(execution, launch_failure_is_of_node(failure) ? REASON_LAUNCH_FAILED : REASON_EXITED,
                launch_failure_describe(failure, execution->spec, execution->arguments[0]));
}

static char *describe_excess(const struct task_spec *spec)
{
    char limit[UNITS_TEXT_SIZE];
    return g_strdup_printf("it used more than its %s of memory: ask for more in resources.memory",
                           units_format_bytes(spec->memory_bytes, limit));
}

/* Without a cgroup the kernel names no victim, so a SIGKILL that the keeper did not send is put down to a kill that the
 * kernel has just counted. A shell passes its child's SIGKILL on as an exit code. */
static enum oom_cause find_oom_cause(const struct execution *execution, int64_t now_ms)
{
    const struct task_status *outcome = &execution->outcome;
    if (outcome->exit_code == 0)
        return OOM_NONE;
    if (execution->host->cgroup)
        return cgroup_oom_cause(execution->host->cgroup, execution->record->attempt);
    bool was_killed = outcome->signal == SIGKILL || outcome->exit_code == 128 + SIGKILL;
    if (!was_killed || !oom_kills_are_recent(execution->host->oom_kills, now_ms))
        return OOM_NONE;
    int64_t limit_bytes = execution->spec->memory_bytes;
    return limit_bytes > 0 && execution->sampler.peak_bytes > limit_bytes ? OOM_OWN_LIMIT : OOM_NODE;
}

/* A task that kept within what it had reserved is not at fault, and runs again. One that no limit holds to the node's
 * size may be the very cause, and would fill the node again for ever. */
static void blame_memory(struct execution *execution, enum oom_cause cause)
{
    int64_t limit_bytes = execution->spec->memory_bytes;
    if (cause == OOM_OWN_LIMIT)
        give_reason(execution, REASON_OUT_OF_MEMORY, describe_excess(execution->spec));
    else if (cause == OOM_NODE && limit_bytes == 0)
        give_reason(execution, REASON_OUT_OF_MEMORY,
                    g_strdup("the node ran out of memory: reserve some in resources.memory"));
    else if (cause == OOM_NODE && limit_bytes > sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))
        give_reason(execution, REASON_OUT_OF_MEMORY,
                    g_strdup("the node ran out of memory, as it offers more than it has: lower its --resources"));
    else if (cause == OOM_NODE)
        give_reason(execution, REASON_LOST,
                    g_strdup("the node ran out of memory, and its kernel killed this task, which was not at fault"));
}

void execution_take_exit(struct execution *execution, int status, const struct rusage *usage, int64_t now_ms)
{
    struct task_status *outcome = &execution->outcome;
    execution->is_leader_alive = false;
    outcome->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : NO_EXIT_CODE;
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    memory_sampler_finish(&execution->sampler, usage->ru_maxrss * 1024);
    execution->sampler.due_ms = EXECUTION_NEVER;

    blame_memory(execution, find_oom_cause(execution, now_ms));
    if (execution->phase == PHASE_RUNNING) {
        give_reason(execution, REASON_EXITED, NULL);
        execution->phase = PHASE_DRAINING;
        execution->deadline_ms = now_ms + DRAIN_MS;
    } else if (execution->phase == PHASE_KILLED) {
        execution->deadline_ms = now_ms + STRAYS_PATIENCE_MS;
    }
}

bool execution_has_lost_leader(const struct execution *execution)
{
    return execution->pid > 0 && (!execution->is_leader_alive || process_has_exited(execution->pid));
}

bool execution_take_output(struct outlet *outlet)
{
    if (outlet->fd < 0)
        return false;
    char buffer[RING_APPEND_MAX];
    ssize_t length = read(outlet->fd, buffer, sizeof buffer);
    struct execution *execution = outlet->execution;
    if (length > 0)
        log_writer_append(&execution->logs, (enum log_file)(outlet - execution->outlets), buffer, (size_t)length);
    else if (length == 0 || errno != EAGAIN)
        close_outlet(outlet);
    return length > 0;
}

int64_t execution_due_ms(const struct execution *execution)
{
    return MIN(execution->deadline_ms, execution->sampler.due_ms);
}

static void pass_deadline(struct execution *execution, int64_t now_ms)
{
    const struct task_spec *spec = execution->spec;
    char limit[UNITS_TEXT_SIZE];
    if (execution->phase == PHASE_RUNNING) {
        char *message =
            g_strdup_printf("it ran past its time_limit of %s", units_format_duration(spec->time_limit_ms, limit));
        execution_stop(execution, REASON_TIME_LIMIT, message, spec->kill_grace_ms, now_ms);
    } else if (execution->phase != PHASE_KILLED) {
        execution_kill(execution, REASON_NONE, NULL, now_ms);
    } else {
        execution->deadline_ms = EXECUTION_NEVER;
    }
}

void execution_tick(struct execution *execution, int64_t now_ms)
{
    oom_kills_follow(execution->host->oom_kills, now_ms);
    if (execution->sampler.due_ms <= now_ms && !memory_sampler_sample(&execution->sampler, execution->pid))
        execution_kill(execution, REASON_OUT_OF_MEMORY, describe_excess(execution->spec), now_ms);
    if (execution->deadline_ms <= now_ms)
        pass_deadline(execution, now_ms);
}

static void finish_output(struct execution *execution)
{
    for (enum log_file stream = 0; stream < LOG_STREAM_COUNT; stream++) {
        struct outlet *outlet = &execution->outlets[stream];
        for (int reads = 0; reads < LAST_READS_MAX && execution_take_output(outlet);)
            reads++;
        close_outlet(outlet);
    }
    log_writer_close(&execution->logs);
    if (execution->logs.failure && !execution->outcome.message)
        execution->outcome.message =
            g_strdup_printf("the node could not keep all of its output: %s", g_strerror(execution->logs.failure));
}

struct task_status execution_finish(struct execution *execution)
{
    struct attempt_record *record = execution->record;
    finish_output(execution);
    struct task_status outcome = execution->outcome;
    outcome.peak_memory_bytes = execution->sampler.peak_bytes;
    if (execution->host->cgroup) {
        int64_t peak_bytes = cgroup_peak_memory_bytes(execution->host->cgroup, record->attempt);
        outcome.peak_memory_bytes = peak_bytes ? peak_bytes : outcome.peak_memory_bytes;
        cgroup_remove(execution->host->cgroup, record->attempt);
    }
    if (execution->script)
        unlink(execution->script);
    bool keeps_directory =
        execution->directory && !workdir_pool_give_back(execution->host->directories, execution->directory);
    record->has_files = keeps_directory || execution->logs.has_files;

    task_spec_free(execution->spec);
    g_free(execution->directory);
    g_free(execution->script);
    g_strfreev(execution->arguments);
    g_array_unref(execution->sessions);
    g_free(execution);
    return outcome;
}
