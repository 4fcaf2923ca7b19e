/* What a job has cost, how much of its request it used, and what to ask for next time. */
#pragma once

#include "cli/view/view.h"

/* Fetches that for all of its tasks, and shows it after an empty line. Shows nothing of a job that has not run. */
bool cost_show(struct invocation *invocation, const cJSON *job, struct error *error);
