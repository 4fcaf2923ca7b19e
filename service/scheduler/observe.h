/* Keeps the scheduler's indexes in step with the model. */
#pragma once

#include "service/scheduler/state.h"

/* Indexes all that the model holds, and follows it from then on. */
void observe_begin(struct scheduler *scheduler);
/* Leaves no trace of the scheduler in the model. */
void observe_end(struct scheduler *scheduler);
