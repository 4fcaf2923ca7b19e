/* The variables of a task: all but those that its node adds, such as HOME and BERTH_GANG_HOSTFILE. */
#pragma once

#include "api/routes/nodes/gang_members.h"
#include "service/model/task/task.h"

/* Fills an empty list with NAME=VALUE, for a live attempt, and its attempt_details(). `gang` is NULL unless it is in
 * one. */
void environment_fill(GPtrArray *env, const struct attempt *attempt, const struct job_details *details,
                      const struct gang_members *gang);
