/* Only for the model: the last output of failed attempts, which is kept so that the cause outlives the node.
 *
 * A task's record is written whole, and a million tasks may fail in the same way. So only a task's newest attempts keep
 * their tails, and a job takes no more once its own are so large. They count in their user's quota. */
#pragma once

#include "service/model/task/task.h"

enum { OUTPUT_TAIL_ATTEMPTS = 10, OUTPUT_TAIL_JOB_BYTES_MAX = 4 << 20 };

/* For the newest attempt of a task that is not counted, once it has its outcome: drops what is not to be kept. */
void output_tail_trim(struct attempt *newest, bool has_failed);
int64_t output_tail_bytes(const struct task *task);
