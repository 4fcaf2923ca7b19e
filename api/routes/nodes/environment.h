/* The variables of a task: all but those that its node adds, such as HOME and BERTH_GANG_HOSTFILE. */
#pragma once

#include <cJSON.h>

#include "api/routes/nodes/gang_members.h"
#include "service/model/task/task.h"

/* For a live attempt, and its attempt_details(). `gang` is NULL unless it is in one. */
cJSON *environment_json(const struct attempt *attempt, const struct job_details *details,
                        const struct gang_members *gang);
