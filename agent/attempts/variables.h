/* Variables that the node gives a task for its own use. */
#pragma once

#include "protocol/task_spec.h"

/* Leaves alone one that the spec has already. Else notes it in BERTH_GIVEN too, so that it does not travel on to a job
 * which the task submits. */
void variables_give(struct task_spec *spec, const char *name, const char *value);
