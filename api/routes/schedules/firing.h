/* Turning a schedule into jobs. */
#pragma once

#include "api/routes/jobs/submission.h"
#include "service/model/user/schedule.h"

/* The rights with which a schedule submits. */
struct caller firing_caller(const struct schedule_settings *settings);
/* Up to `most` runs after a time; returns how many there are, or -1 if this machine cannot work them out. */
int firing_times(const struct schedule_settings *settings, int64_t after_ms, int64_t *times_ms, int most,
                 struct error *error);

/* On the leader, for a schedule that is due; afterwards it no longer is. The admission's caller is not read. */
void firing_run(struct admission admission, struct schedule *schedule);
