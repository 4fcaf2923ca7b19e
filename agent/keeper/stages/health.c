#include "agent/keeper/stages/health.h"

#include "agent/keeper/stages/launch.h"
#include "agent/keeper/stages/stop.h"

#include <inttypes.h>
#include <sys/wait.h>

/* A check has its interval to answer in, but at least this. */
enum { TIMEOUT_MIN_MS = 2000 };

/* `failure` is NULL for a check that passed. */
static void conclude(struct execution *execution, const char *failure, int64_t now_ms)
{
    const struct task_spec *spec = execution->spec;
    execution->health.pid = 0;
    execution->health.due_ms = now_ms + spec->health_interval_ms;
    execution->health.has_passed |= !failure;
    if (!execution->health.has_passed && now_ms - execution->started_ms < spec->health_start_period_ms)
        return;
    execution->health.failures = failure ? execution->health.failures + 1 : 0;
    if (!failure || execution->health.failures < spec->health_failures || execution->state != EXECUTION_RUNNING)
        return;
    char *message =
        g_strdup_printf("its health check %s (failures in a row: %" PRId64 ")", failure, execution->health.failures);
    execution_give_reason(execution, REASON_UNHEALTHY, message);
    stop_gracefully(execution, spec->kill_grace_ms, now_ms);
}

static void start_check(struct execution *execution, int64_t now_ms)
{
    const struct task_spec *spec = execution->spec;
    struct error error;
    pid_t pid = launch_beside(execution, (char **)spec->health_command->pdata, NULL, &error);
    /* A check that the node cannot start says nothing about the service. */
    execution->health.pid = MAX(pid, 0);
    execution->health.due_ms = now_ms + MAX(spec->health_interval_ms, TIMEOUT_MIN_MS);
}

void health_tick(struct execution *execution, int64_t now_ms)
{
    bool is_wanted = execution->state == EXECUTION_RUNNING;
    if (is_wanted && execution->health.due_ms > now_ms)
        return;
    if (execution->health.pid > 0) {
        processes_kill_tree(execution->health.pid);
        g_hash_table_remove(execution->runtime->children, GINT_TO_POINTER(execution->health.pid));
        conclude(execution, "did not end in time", now_ms);
    } else if (is_wanted) {
        start_check(execution, now_ms);
    }
    if (execution->state != EXECUTION_RUNNING)
        execution->health.due_ms = EXECUTION_NEVER;
}

void health_take_exit(struct execution *execution, int wait_status, int64_t now_ms)
{
    g_autofree char *failure = NULL;
    if (WIFSIGNALED(wait_status))
        failure = g_strdup_printf("died of signal %d", WTERMSIG(wait_status));
    else if (WEXITSTATUS(wait_status) != 0)
        failure = g_strdup_printf("exited with %d", WEXITSTATUS(wait_status));
    conclude(execution, failure, now_ms);
}
