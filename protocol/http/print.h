/* The protocol's structs as JSON, for heartbeats and their answers. One answer may start thousands of tasks, so each is
 * printed straight from its struct, with no tree of values in between. */
#pragma once

#include "protocol/task_spec.h"
#include "protocol/task_status.h"

/* Each appends one object: an item of an answer's `start`, and an item of a heartbeat's `finished`. What is not UTF-8
 * becomes U+FFFD. */
void task_spec_print(const struct task_spec *spec, GString *out);
void task_status_print(const char *attempt, const struct task_status *status, GString *out);
