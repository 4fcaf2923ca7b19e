#include "agent/keeper/stages/execution.h"

#include <assert.h>
#include <signal.h>

G_GNUC_UNUSED static const bool is_legal[EXECUTION_STATE_COUNT][EXECUTION_STATE_COUNT] = {
    [EXECUTION_QUEUED] = {[EXECUTION_PREPARING] = true, [EXECUTION_KILLED] = true},
    [EXECUTION_PREPARING] = {[EXECUTION_RUNNING] = true, [EXECUTION_KILLED] = true},
    [EXECUTION_RUNNING] = {[EXECUTION_STOPPING] = true, [EXECUTION_DRAINING] = true, [EXECUTION_KILLED] = true},
    [EXECUTION_STOPPING] = {[EXECUTION_KILLED] = true},
    [EXECUTION_DRAINING] = {[EXECUTION_KILLED] = true},
    [EXECUTION_KILLED] = {[EXECUTION_ENDED] = true},
};

struct execution *execution_new(struct runtime *runtime, struct attempt_record *record, struct task_spec *spec)
{
    struct execution *execution = g_new(struct execution, 1);
    *execution = (struct execution){
        .runtime = runtime,
        .record = record,
        .spec = spec,
        .deadline_ms = EXECUTION_NEVER,
        .status.exit_code = NO_EXIT_CODE,
        .preparation = {runtime, spec, &execution->confinement, .script_fd = -1},
        .confinement = {runtime->confiner, spec->attempt, spec, .memory.due_ms = EXECUTION_NEVER},
        .sessions = g_array_new(FALSE, FALSE, sizeof(pid_t)),
        .pipes = {{execution, -1}, {execution, -1}},
        .client_streams = CHILD_NO_STREAMS,
        .health.due_ms = EXECUTION_NEVER,
    };
    log_writer_init(&execution->logs, LOG_FOLDER_NAME, record->attempt, &record->logs, spec->log_cap_bytes);
    record->log_writer = &execution->logs;
    list_append(&runtime->executions, &execution->runtime_link);
    return execution;
}

void execution_free(struct execution *execution)
{
    assert(execution->state == EXECUTION_ENDED && !execution->has_thread && execution->preparation.step_count == 0);
    child_streams_close(&execution->client_streams);
    task_spec_free(execution->spec);
    g_free(execution->update);
    g_free(execution->preparation.error);
    g_array_unref(execution->sessions);
    g_free(execution);
}

void execution_enter(struct execution *execution, enum execution_state state, int64_t deadline_ms)
{
    assert(is_legal[execution->state][state]);
    assert(state != EXECUTION_RUNNING || (execution->is_synced && !execution->has_thread && execution->leader > 0));
    assert(state <= EXECUTION_RUNNING || execution->status.reason);
    assert(state != EXECUTION_ENDED ||
           (!execution->is_leader_alive && execution->health.pid == 0 && !execution->beside));
    execution->state = state;
    execution->deadline_ms = deadline_ms;
}

int64_t execution_limit_ends_ms(const struct execution *execution)
{
    assert(execution->leader > 0);
    int64_t limit_ms = execution->spec->time_limit_ms;
    return limit_ms > 0 ? execution->started_ms + limit_ms : EXECUTION_NEVER;
}

struct beside *execution_find_beside(const struct execution *execution, pid_t pid)
{
    for (const GSList *item = execution->beside; item; item = item->next)
        if (((struct beside *)item->data)->pid == pid)
            return item->data;
    return NULL;
}

void execution_give_reason(struct execution *execution, enum end_reason reason, char *message)
{
    if (execution->status.reason) {
        g_free(message);
        return;
    }
    execution->status.reason = reason;
    execution->status.message = message;
}

void execution_signal_steps(const struct execution *execution, int signal_number)
{
    for (const GSList *item = execution->beside; item; item = item->next) {
        const struct beside *beside = item->data;
        if (beside->is_step)
            kill(beside->pid, signal_number);
    }
}
