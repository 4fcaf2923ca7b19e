#include "agent/keeper/stages/collect.h"

#include "agent/keeper/data/place.h"
#include "agent/keeper/stages/output.h"
#include "agent/keeper/stages/prepare.h"
#include "agent/keeper/stages/tail.h"
#include "agent/keeper/stages/use.h"
#include "base/clock.h"

bool collect_is_ready(struct execution *execution, int64_t now_ms)
{
    bool is_reaped = !g_hash_table_contains(execution->runtime->children, GINT_TO_POINTER(execution->scribe.pid));
    return scribe_finish(&execution->scribe, is_reaped, now_ms) && tail_is_ready(execution, now_ms);
}

/* The task could not see its writes fail, and must not pass for a success. */
static void take_scribes_failure(struct execution *execution)
{
    struct task_status *status = &execution->status;
    int failure = scribe_take_failure(&execution->scribe);
    if (!failure || status->message)
        return;
    status->message = g_strdup_printf("some of its output could not be written to its file: %s", g_strerror(failure));
    if (status->exit_code == 0)
        status->exit_code = CHILD_CANNOT_RUN;
}

void collect_status(struct execution *execution, struct record_table *records)
{
    execution_enter(execution, EXECUTION_ENDED, EXECUTION_NEVER);
    list_remove(&execution->runtime_link);
    struct task_status *status = &execution->status;
    output_finish(execution);
    status->output_tail = tail_take(execution);
    take_scribes_failure(execution);
    if (execution->logs.failure && !status->message)
        status->message =
            g_strdup_printf("the node could not keep all of its output: %s", g_strerror(execution->logs.failure));
    if (execution->leader > 0)
        use_collect(execution);

    if (!execution->has_thread)
        prepare_undo(execution);
    struct attempt_record *record = g_steal_pointer(&execution->record);
    /* The keeper may exit before a thread returns, and then retention has to remove what that has made. */
    record->has_files = execution->has_thread || execution->preparation.leaves_files || execution->logs.has_files;
    record->place = execution->leader > 0 ? place_of(execution->spec) : NULL;
    record_table_end(records, record, *status, clock_wall_ms());
}

void collect_release(struct execution *execution)
{
    if (execution->has_thread)
        return;
    prepare_undo(execution);
    execution_free(execution);
}
