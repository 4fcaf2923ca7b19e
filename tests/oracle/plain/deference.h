/* What a preemption must leave to the reservation of an overdue job under a limit. */
#pragma once

#include "oracle/plain/plain.h"

/* Whether a limit would stop the job's next task or gang if those reservations counted. With `surely`, only where that
 * alone stops it, and it has no ground against any task that one of its limits could count. The census is left as it
 * was. */
bool plain_defers(struct census *census, const struct plain_job *job, bool surely);
