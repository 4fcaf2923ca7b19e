/* The step of preparation (prepare.h) for a task with an upload: unpacking it into the task's fresh directory, with the
 * account's rights. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Does nothing for any other task. */
bool upload_stage_unpack(struct preparation *preparation, struct error *error);
