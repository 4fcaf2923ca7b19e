/* What a user may do to tasks that are running, for the routes of a job and of a task alike. `index` is NO_INDEX for
 * all of the job's. Each checks the caller and reads the body, and fails with "not_running" if there is none to act on.
 */
#pragma once

#include "api/handler/call.h"
#include "service/model/job/job.h"

bool running_requeue(struct call *call, struct job *job, uint32_t index);
/* Sends none if any of their nodes is too old to pass it on. */
bool running_signal(struct call *call, struct job *job, uint32_t index);
