/* A service's health check: a command that runs beside the task, an interval after its start and after each check's
 * end. Once so many in a row have failed, the task is stopped as unhealthy. Within its start period, failures count
 * only once a check has passed. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Starts a check that is due. Kills one that is overdue or no longer wanted, which then counts as an orphan. */
void health_tick(struct execution *execution, int64_t now_ms);
/* The check's process has been reaped. */
void health_take_exit(struct execution *execution, int wait_status, int64_t now_ms);
