/* The variables of a task: all but HOME, USER and PATH, which only its node knows. */
#pragma once

#include <cJSON.h>

#include "service/model/task.h"

/* For a live attempt, and its attempt_details(). */
cJSON *environment_json(const struct attempt *attempt, const struct job_details *details);
