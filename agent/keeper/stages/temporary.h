/* Steps of preparation (prepare.h) for the variables that name a task's temporary directories. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* Gives the task a private TMPDIR, unless its job names one. In an image it is /tmp, which every task has. */
bool temporary_take_tmpdir(struct preparation *preparation, struct error *error);
void temporary_give_back_tmpdir(struct preparation *preparation);
/* Drops an inherited XDG_RUNTIME_DIR unless the account has that directory here too. It needs no undoing. */
bool temporary_check_runtime_dir(struct preparation *preparation, struct error *error);
