#include "agent/keeper/stages/collect.h"

#include "agent/keeper/stages/output.h"
#include "agent/keeper/stages/prepare.h"
#include "base/clock.h"

void collect_status(struct execution *execution, struct record_table *records)
{
    execution_enter(execution, EXECUTION_ENDED, EXECUTION_NEVER);
    list_remove(&execution->runtime_link);
    struct task_status *status = &execution->status;
    output_finish(execution);
    if (execution->logs.failure && !status->message)
        status->message =
            g_strdup_printf("the node could not keep all of its output: %s", g_strerror(execution->logs.failure));
    if (execution->leader > 0)
        status->peak_memory_bytes = execution->confinement.confiner->peak_memory_bytes(&execution->confinement);

    if (!execution->has_thread)
        prepare_undo(execution);
    struct attempt_record *record = g_steal_pointer(&execution->record);
    /* The keeper may exit before a thread returns, and then retention has to remove what that has made. */
    record->has_files = execution->has_thread || execution->preparation.leaves_files || execution->logs.has_files;
    record_table_end(records, record, *status, clock_wall_ms());
}

void collect_release(struct execution *execution)
{
    if (execution->has_thread)
        return;
    prepare_undo(execution);
    execution_free(execution);
}
