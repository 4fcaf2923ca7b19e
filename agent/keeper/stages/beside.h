/* A process that a user starts beside a running task. It is launched as the leader was, and counts towards the task's
 * limits. It has no part in the task's status, and is killed when the leader ends; the attempt ends only after it. What
 * it leaves behind is nobody's, and is killed as an orphan. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* For an execution that is RUNNING. `variables` has values by name, which replace the task's. */
struct beside *beside_start(struct execution *execution, char **arguments, const struct child_streams *streams,
                            GHashTable *variables, struct error *error);
/* For one that has been reaped. Accepts NULL. */
void beside_free(struct beside *beside);

/* These reach its descendants too, and do nothing once it has been reaped. */
void beside_signal(const struct beside *beside, int signal_number);
void beside_kill(const struct beside *beside);

void beside_take_exit(struct execution *execution, struct beside *beside, int wait_status);
/* Kills all of the execution's, if its leader has ended or has been killed. A step has the grace of a stop, even
 * after the leader. */
void beside_follow_leader(const struct execution *execution);
