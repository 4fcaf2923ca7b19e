/* A step's record, as its client holds it. A thread renews it and fetches each change, and then wakes the driver. */
#pragma once

#include "base/json/read.h"
#include "cli/steps/driver.h"
#include "protocol/task_status.h"

struct lease;

/* Makes a step in the task, and waits until it runs. It says so if that takes a while. It gives up after `patience_ms`,
 * unless that is negative, and at a signal that asks to stop. */
struct lease *lease_open(const struct driver *driver, const char *task, const cJSON *request, int64_t patience_ms,
                         struct error *error);
/* The step as it last was. It lasts until the next call. */
const cJSON *lease_step(struct lease *lease);
bool lease_has_ended(const cJSON *step);
/* Reports the end, and frees the lease. */
void lease_close(struct lease *lease, const struct task_status *outcome);
