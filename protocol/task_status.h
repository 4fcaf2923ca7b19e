/* How an attempt ended. The keeper finds it out and journals it, the agent reports it, and the server keeps it as the
 * attempt's outcome. */
#pragma once

#include "protocol/end_reason.h"
#include "protocol/field.h"

#define NO_EXIT_CODE INT32_MIN

enum { OUTPUT_TAIL_BYTES = 4096 };

struct task_status {
    enum end_reason reason;    /* REASON_NONE while the attempt has not ended */
    int32_t exit_code;         /* or NO_EXIT_CODE, which an initialiser must say, as 0 is success */
    int32_t signal;            /* or 0 */
    bool is_outage;            /* of a failed launch: its node knows that the task is not the cause */
    int64_t peak_memory_bytes; /* or 0 */
    int64_t cpu_ms;            /* of all its processes; 0 if it was not measured */
    int32_t gpu_utilisation;   /* its GPUs' mean, in thousandths of a percent; 0 if it was not measured */
    const char *message;       /* or NULL */
    const char *output_tail;   /* or NULL; of one that failed, as valid UTF-8 */
};

extern const struct protocol_field TASK_STATUS_FIELDS[];

/* The copy owns its texts, whether or not the original does. */
struct task_status task_status_copy(const struct task_status *status);

void task_status_encode(const struct task_status *status, GString *out);
/* These two are for a status that owns its texts. Decoding replaces what it held, and fails if the bytes are damaged
 * or give no reason. */
bool task_status_decode(struct bytes bytes, struct task_status *status);
void task_status_clear(struct task_status *status);
