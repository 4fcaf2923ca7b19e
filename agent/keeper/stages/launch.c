#include "agent/keeper/stages/launch.h"

#include "agent/keeper/stages/output.h"
#include "agent/keeper/stages/stop.h"

#include <assert.h>
#include <unistd.h>

static struct child child_of(const struct execution *execution, char **arguments)
{
    const char *directory = execution->preparation.directory;
    return (struct child){
        .launcher = execution->runtime->launcher,
        .spec = execution->spec,
        .confinement = &execution->confinement,
        .arguments = arguments,
        .directory = directory ? directory : "/",
        .stdout_fd = -1,
        .stderr_fd = -1,
        .script_fd = -1,
    };
}

static pid_t start(struct execution *execution, const struct child *child, struct error *error)
{
    pid_t pid = child_start(child, error);
    if (pid > 0)
        g_hash_table_insert(execution->runtime->children, GINT_TO_POINTER(pid), execution);
    return pid;
}

static pid_t start_leader(struct execution *execution, struct error *error)
{
    struct child child = child_of(execution, execution->preparation.arguments);
    child.may_share_memory = true;
    child.output = execution->spec->output;
    child.script_fd = g_steal_fd(&execution->preparation.script_fd);
    bool has_output = child.output || (output_open(&execution->pipes[LOG_STDOUT], &child.stdout_fd, error) &&
                                       output_open(&execution->pipes[LOG_STDERR], &child.stderr_fd, error));
    pid_t pid = has_output ? start(execution, &child, error) : -1;
    const int fds[] = {child.stdout_fd, child.stderr_fd, child.script_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return pid;
}

void launch_leader(struct execution *execution, int64_t now_ms)
{
    assert(execution->state == EXECUTION_PREPARING && !execution->has_thread);
    if (execution->preparation.error) {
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
    processes_add(execution->sessions, pid);
    execution->confinement.memory = memory_sampler_start(now_ms);
    if (spec->health_command->len > 0)
        execution->health.due_ms = now_ms + spec->health_interval_ms;
    execution_enter(execution, EXECUTION_RUNNING,
                    spec->time_limit_ms > 0 ? now_ms + spec->time_limit_ms : EXECUTION_NEVER);
}

pid_t launch_beside(struct execution *execution, char **arguments, struct error *error)
{
    assert(execution->state == EXECUTION_RUNNING);
    struct child child = child_of(execution, arguments);
    return start(execution, &child, error);
}

void launch_refuse(struct execution *execution, const char *message, int64_t now_ms)
{
    assert(execution->leader == 0 && !execution->status.reason);
    bool is_own_fault = execution->spec->lacks_account;
    execution->status.is_outage = execution->spec->meets_outage;
    execution->status.exit_code = is_own_fault ? CHILD_CANNOT_RUN : NO_EXIT_CODE;
    execution_give_reason(execution, is_own_fault ? REASON_EXITED : REASON_LAUNCH_FAILED, g_strdup(message));
    stop_kill(execution, now_ms);
}

void launch_take_failures(const struct runtime *runtime)
{
    for (struct child_failure failure; launcher_next_failure(runtime->launcher, &failure);) {
        struct execution *execution = g_hash_table_lookup(runtime->children, GINT_TO_POINTER(failure.pid));
        if (execution && execution->leader == failure.pid)
            execution_give_reason(
                execution, child_failure_is_of_node(&failure) ? REASON_LAUNCH_FAILED : REASON_EXITED,
                child_failure_describe(&failure, execution->spec, execution->preparation.arguments[0]));
    }
}
