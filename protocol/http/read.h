/* The protocol's structs from JSON. The two directions differ in trust. The server checks what a node reports, and
 * refuses the heartbeat if a value is wrong. A node has nobody to refuse to, so it makes the best of an order. */
#pragma once

#include "base/json/read.h"
#include "protocol/task_spec.h"
#include "protocol/task_status.h"

/* From an item of an answer's `start`. A number is brought within its bounds, and a value of the wrong type counts as
 * absent. What would leave the wrong program running, or none, becomes the spec's refusal. `user` is never NULL. */
struct task_spec *task_spec_read(const cJSON *order);

/* The row that checks and reads one of TASK_STATUS_FIELDS, for a status at `offset` in the target. A reason of a later
 * release is read as REASON_NONE. Texts are copies, so the status must be cleared. */
struct json_field task_status_json_field(const struct protocol_field *field, size_t offset);
