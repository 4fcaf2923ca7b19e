/* The last stage, once no process of a task is left: taking its last output and its figures, undoing its preparation,
 * and recording how it ended. */
#pragma once

#include "agent/keeper/stages/execution.h"

/* For a KILLED execution with no process left. False while its files are being written or read: ask again when a child
 * has been reaped, and now and then. */
bool collect_is_ready(struct execution *execution, int64_t now_ms);
/* Takes a KILLED execution to ENDED, and ends its record in `records`. Follow it with collect_release(). */
void collect_status(struct execution *execution, struct record_table *records);
/* Frees an ENDED execution. If a thread is still preparing it, this does nothing: call it again when that returns. */
void collect_release(struct execution *execution);
