#include "agent/keeper/stages/launch.h"

#include "agent/keeper/stages/output.h"
#include "agent/keeper/stages/stop.h"
#include "agent/keeper/stages/warning.h"

#include <assert.h>
#include <unistd.h>

static struct child child_of(const struct execution *execution, char **arguments)
{
    const char *directory = execution->preparation.directory;
    return (struct child){
        .launcher = execution->runtime->launcher,
        .spec = execution->spec,
        .confinement = &execution->confinement,
        .view = execution->preparation.view,
        .arguments = arguments,
        .directory = directory ? directory : "/",
        .stdout_fd = -1,
        .stderr_fd = -1,
        .script_fd = -1,
        .scribe_fd = -1,
        .streams = CHILD_NO_STREAMS,
    };
}

static pid_t start(struct execution *execution, const struct child *child, struct error *error)
{
    pid_t pid = child_start(child, error);
    if (pid > 0)
        g_hash_table_insert(execution->runtime->children, GINT_TO_POINTER(pid), execution);
    return pid;
}

/* A stream that goes to no file and to no terminal goes to the logs. */
static bool open_streams(struct execution *execution, struct child *child, struct error *error)
{
    const struct task_spec *spec = execution->spec;
    bool has_files = spec->output || spec->error_output;
    if (has_files) {
        if (!scribe_start(&execution->scribe, spec, child_take_account, error))
            return false;
        g_hash_table_insert(execution->runtime->children, GINT_TO_POINTER(execution->scribe.pid), NULL);
        child->scribe_fd = execution->scribe.fd;
    }
    return spec->output || child->streams.is_terminal ||
           (output_open(&execution->pipes[LOG_STDOUT], &child->stdout_fd, error) &&
            (has_files || output_open(&execution->pipes[LOG_STDERR], &child->stderr_fd, error)));
}

static pid_t start_leader(struct execution *execution, struct error *error)
{
    struct child child = child_of(execution, execution->preparation.arguments);
    child.may_share_memory = true;
    child.opens_files = true;
    child.script_fd = g_steal_fd(&execution->preparation.script_fd);
    child.streams = execution->client_streams;
    pid_t pid = open_streams(execution, &child, error) ? start(execution, &child, error) : -1;
    const int fds[] = {child.stdout_fd, child.stderr_fd, child.script_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    child_streams_close(&execution->client_streams);
    return pid;
}

void launch_leader(struct execution *execution, int64_t now_ms)
{
    assert(execution->state == EXECUTION_PREPARING && !execution->has_thread);
    if (execution->preparation.error) {
        execution->spec->is_jobs_fault = execution->preparation.error->kind == ERROR_INVALID;
        launch_refuse(execution, execution->preparation.error->message, now_ms);
        return;
    }
    struct error error;
    pid_t pid = start_leader(execution, &error);
    if (pid < 0) {
        launch_refuse(execution, error.message, now_ms);
        return;
    }
    const struct task_spec *spec = execution->spec;
    execution->leader = pid;
    execution->is_leader_alive = true;
    execution->started_ms = now_ms;
    processes_add(execution->sessions, pid);
    execution->confinement.memory = memory_sampler_start(now_ms);
    if (spec->health_command->len > 0)
        execution->health.due_ms = now_ms + spec->health_interval_ms;
    warning_plan(execution);
    execution_enter(execution, EXECUTION_RUNNING, execution_limit_ends_ms(execution));
}

pid_t launch_beside(struct execution *execution, char **arguments, const struct child_streams *streams,
                    struct error *error)
{
    assert(execution->state == EXECUTION_RUNNING);
    struct child child = child_of(execution, arguments);
    if (streams)
        child.streams = *streams;
    return start(execution, &child, error);
}

void launch_refuse(struct execution *execution, const char *message, int64_t now_ms)
{
    assert(execution->leader == 0 && !execution->status.reason);
    bool is_own_fault = execution->spec->is_jobs_fault;
    execution->status.is_outage = execution->spec->meets_outage;
    execution->status.exit_code = is_own_fault ? CHILD_CANNOT_RUN : NO_EXIT_CODE;
    execution_give_reason(execution, is_own_fault ? REASON_EXITED : REASON_LAUNCH_FAILED, g_strdup(message));
    stop_kill(execution, now_ms);
}

void launch_take_failures(const struct runtime *runtime)
{
    for (struct child_failure failure; launcher_next_failure(runtime->launcher, &failure);) {
        struct execution *execution = g_hash_table_lookup(runtime->children, GINT_TO_POINTER(failure.pid));
        struct beside *beside = execution ? execution_find_beside(execution, failure.pid) : NULL;
        if (beside)
            beside->status.message = child_failure_describe(&failure, execution->spec, beside->program);
        if (execution && execution->leader == failure.pid)
            execution_give_reason(
                execution, child_failure_is_of_node(&failure) ? REASON_LAUNCH_FAILED : REASON_EXITED,
                child_failure_describe(&failure, execution->spec, execution->preparation.arguments[0]));
    }
}
