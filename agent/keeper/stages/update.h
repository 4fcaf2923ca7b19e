/* What the server tells of an attempt after its start (protocol/task_update.h). */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Takes the update, in any state. The new limit counts from the launch, and so may have passed already. A signal goes
 * to the leader alone, and is dropped if there is none, as it would end a task that has had no time to trap it. */
void update_take(struct execution *execution, struct task_update *update);
