#include "agent/keeper/stages/stop.h"

#include <assert.h>
#include <signal.h>

void stop_gracefully(struct execution *execution, int64_t grace_ms, int64_t now_ms)
{
    assert(execution->state != EXECUTION_ENDED);
    if (execution->leader == 0) {
        stop_kill(execution, now_ms);
    } else if (execution->state == EXECUTION_RUNNING) {
        execution_enter(execution, EXECUTION_STOPPING, now_ms + grace_ms);
        execution_signal_steps(execution, SIGTERM);
        if (!execution->spec->holds_room)
            processes_signal_tree(execution->leader, execution->spec->kill_signal, execution->sessions);
    } else if (execution->state != EXECUTION_KILLED) {
        execution->deadline_ms = MIN(execution->deadline_ms, now_ms + grace_ms);
    }
}

void stop_kill(struct execution *execution, int64_t now_ms)
{
    if (execution->state == EXECUTION_KILLED)
        return;
    execution_enter(execution, EXECUTION_KILLED, now_ms + STOP_KILL_WAIT_MS);
    if (execution->leader == 0) {
        execution->preparation.is_cancelled = true;
        return;
    }
    /* The rest become orphans. Once the leader has been reaped, its pid may be another's. */
    if (execution->is_leader_alive) {
        processes_kill_group_of(execution->leader);
        kill(execution->leader, SIGKILL);
    }
    execution->confinement.confiner->kill(&execution->confinement);
}

void stop_release_room(struct execution *execution, int64_t now_ms)
{
    if (execution->spec->holds_room && execution->state == EXECUTION_STOPPING && !execution->beside)
        stop_kill(execution, now_ms);
}
