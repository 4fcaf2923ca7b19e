/* How an attempt ended. */
#pragma once

#include "base/codec.h"

/* The reasons that a node finds by itself. A stop brings its own, which the node passes on unread. */
#define OUTCOME_EXITED "exited"
#define OUTCOME_LAUNCH_FAILED "launch_failed"
#define OUTCOME_TIME_LIMIT "time_limit"
#define OUTCOME_OUT_OF_MEMORY "out_of_memory"
#define OUTCOME_UNHEALTHY "unhealthy"
#define OUTCOME_LOST "lost"

struct outcome {
    const char *reason; /* static or interned; NULL while the attempt has not ended */
    char *message;      /* owned, or NULL */
    int64_t peak_memory_bytes;
    int signal;
    int exit_code;
    bool has_exit_code;
    bool is_outage; /* its launch failed for a cause that cannot be the task's */
};

void outcome_encode(const struct outcome *outcome, GString *out);
/* Replaces what `outcome` held. */
bool outcome_decode(struct bytes bytes, struct outcome *outcome);
void outcome_clear(struct outcome *outcome);
