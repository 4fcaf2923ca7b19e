#include "agent/keeper/stages/warning.h"

#include <signal.h>

static int64_t wanted_ms(const struct execution *execution)
{
    int64_t ends_ms = execution_limit_ends_ms(execution);
    return execution->spec->warn_signal && ends_ms != EXECUTION_NEVER ? ends_ms - execution->spec->warn_before_ms
                                                                      : EXECUTION_NEVER;
}

void warning_plan(struct execution *execution)
{
    int64_t due_ms = wanted_ms(execution), started_ms = execution->started_ms;
    execution->warning.due_ms = due_ms > started_ms ? due_ms : started_ms + execution->spec->time_limit_ms / 2;
}

void warning_follow_limit(struct execution *execution, int64_t now_ms)
{
    execution->warning.is_given &= wanted_ms(execution) <= now_ms;
    execution->warning.due_ms = execution->warning.is_given ? EXECUTION_NEVER : wanted_ms(execution);
}

void warning_tick(struct execution *execution, int64_t now_ms)
{
    bool is_running = execution->state == EXECUTION_RUNNING;
    if (is_running && execution->warning.due_ms > now_ms)
        return;
    if (is_running && execution->spec->warns_steps)
        execution_signal_steps(execution, SIGUSR1);
    else if (is_running)
        kill(execution->leader, execution->spec->warn_signal);
    execution->warning.is_given = true;
    execution->warning.due_ms = EXECUTION_NEVER;
}
