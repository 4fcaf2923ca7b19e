#include "agent/keeper/stages/watch.h"

#include "agent/keeper/stages/stop.h"
#include "base/units.h"

#include <assert.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DRAIN_MS = 2000 };

static char *describe_excess(const struct task_spec *spec)
{
    char limit[UNITS_TEXT_SIZE];
    return g_strdup_printf("it used more than its %s of memory: ask for more in resources.memory",
                           units_format_bytes(spec->memory_bytes, limit));
}

static char *describe_overrun(const struct task_spec *spec)
{
    char limit[UNITS_TEXT_SIZE];
    return g_strdup_printf("it ran past its time_limit of %s", units_format_duration(spec->time_limit_ms, limit));
}

int64_t watch_due_ms(const struct execution *execution)
{
    return MIN(execution->deadline_ms, execution->confinement.memory.due_ms);
}

static void pass_deadline(struct execution *execution, int64_t now_ms)
{
    if (execution->state == EXECUTION_RUNNING) {
        execution_give_reason(execution, REASON_TIME_LIMIT, describe_overrun(execution->spec));
        stop_gracefully(execution, execution->spec->kill_grace_ms, now_ms);
    } else if (execution->state != EXECUTION_KILLED) {
        stop_kill(execution, now_ms);
    } else {
        execution->deadline_ms = EXECUTION_NEVER; /* its orphans are waited for no longer */
    }
}

void watch_tick(struct execution *execution, int64_t now_ms)
{
    struct confinement *confinement = &execution->confinement;
    if (confinement->memory.due_ms <= now_ms && !confinement->confiner->check(confinement, execution->leader, now_ms)) {
        execution_give_reason(execution, REASON_OUT_OF_MEMORY, describe_excess(execution->spec));
        stop_kill(execution, now_ms);
    }
    if (execution->deadline_ms <= now_ms)
        pass_deadline(execution, now_ms);
}

static enum oom_cause find_oom_cause(const struct execution *execution, int64_t now_ms)
{
    const struct task_status *status = &execution->status;
    if (status->exit_code == 0)
        return OOM_NONE;
    /* A shell passes its child's SIGKILL on as an exit code. */
    bool had_sigkill = status->signal == SIGKILL || status->exit_code == 128 + SIGKILL;
    return execution->confinement.confiner->oom_cause(&execution->confinement, had_sigkill, now_ms);
}

/* When the whole node ran out, a task that kept within what it had reserved is not at fault, and runs again. But one
 * with no limit, or a limit above the node's memory, may be the very cause, and would fill the node again for ever. */
static void blame_memory(struct execution *execution, enum oom_cause cause)
{
    int64_t limit_bytes = execution->spec->memory_bytes;
    if (cause == OOM_OWN_LIMIT)
        execution_give_reason(execution, REASON_OUT_OF_MEMORY, describe_excess(execution->spec));
    else if (cause == OOM_NODE && limit_bytes == 0)
        execution_give_reason(execution, REASON_OUT_OF_MEMORY,
                              g_strdup("the node ran out of memory: reserve some in resources.memory"));
    else if (cause == OOM_NODE && limit_bytes > sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))
        execution_give_reason(
            execution, REASON_OUT_OF_MEMORY,
            g_strdup("the node ran out of memory, as it offers more than it has: lower its --resources"));
    else if (cause == OOM_NODE)
        execution_give_reason(
            execution, REASON_LOST,
            g_strdup("the node ran out of memory, and its kernel killed this task, which was not at fault"));
}

void watch_take_exit(struct execution *execution, int wait_status, const struct rusage *usage, int64_t now_ms)
{
    assert(execution->is_leader_alive);
    struct task_status *status = &execution->status;
    execution->is_leader_alive = false;
    status->exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : NO_EXIT_CODE;
    status->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    memory_sampler_finish(&execution->confinement.memory, usage->ru_maxrss * 1024);
    execution->confinement.memory.due_ms = EXECUTION_NEVER;

    blame_memory(execution, find_oom_cause(execution, now_ms));
    execution_give_reason(execution, REASON_EXITED, NULL);
    if (execution->state == EXECUTION_RUNNING)
        execution_enter(execution, EXECUTION_DRAINING, now_ms + DRAIN_MS);
    else if (execution->state == EXECUTION_KILLED)
        execution->deadline_ms = now_ms + STOP_KILL_WAIT_MS; /* only now do its orphans come to the keeper */
}
