/* Preemption overrides waiting reservations, and under a limit that could go on for ever: jobs that find their victims
 * elsewhere would take each bit of room that a holder has gathered there. So once the holder is overdue (overdue.h),
 * only a job with a ground against it, or against a task under that limit, may have the room. Such tasks run out, as
 * the reservation keeps new ones from starting. */
#pragma once

#include "service/scheduler/preemption/grounds.h"

/* Whether the job must leave so many tasks unserved for that reason. */
bool deference_is_owed(struct cluster *cluster, const struct grounds *grounds, uint32_t tasks);
