/* An update (protocol/task_update.h) in the answer to a heartbeat, and its receipt in the heartbeats that follow. */
#pragma once

#include "base/json/read.h"
#include "protocol/task_update.h"

/* {"id", "time_limit", "signals": [{"number", "signal"}]} */
cJSON *task_update_json(const char *attempt, const struct task_update *update);
/* To free. A signal that this release does not know becomes 0, which does nothing. */
struct task_update *task_update_read(const cJSON *order);

/* {"id", "time_limit", "last_signal"} */
cJSON *task_update_receipt_json(const char *attempt, const struct task_update *update);
