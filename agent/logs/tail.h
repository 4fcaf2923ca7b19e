/* Finds where the last so many lines of an attempt's logs begin. It searches backwards, a bounded step at a time,
 * since a line can be as long as a disk. */
#pragma once

#include "agent/logs/files.h"
#include "agent/logs/ring.h"

struct log_tail {
    int64_t lines_left; /* 0 once the search is over */
    bool has_passed_last_byte;
};

/* Moves `offsets`, one for each of `rings`, backwards from where the logs end. */
void log_tail_step(struct log_tail *tail, struct ring rings[LOG_FILE_COUNT], int64_t offsets[LOG_FILE_COUNT]);
