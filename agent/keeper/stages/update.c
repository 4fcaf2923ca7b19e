#include "agent/keeper/stages/update.h"

#include "agent/keeper/stages/warning.h"
#include "base/clock.h"

#include <signal.h>

void update_take(struct execution *execution, struct task_update *update)
{
    int64_t last_number = execution->update ? task_signals_last_number(&execution->update->signals) : 0;
    for (unsigned i = 0; i < update->signals.count && execution->is_leader_alive; i++)
        if (update->signals.items[i].number > last_number)
            kill(execution->leader, update->signals.items[i].signal);
    g_free(execution->update);
    execution->update = update;
    bool has_new_limit = execution->spec->time_limit_ms != update->time_limit_ms;
    execution->spec->time_limit_ms = update->time_limit_ms;
    if (has_new_limit && execution->state == EXECUTION_RUNNING) {
        execution->deadline_ms = execution_limit_ends_ms(execution);
        warning_follow_limit(execution, clock_monotonic_ms());
    }
}
