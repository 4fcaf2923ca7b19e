/* Keeps logs from filling the disk of the data directory, which must be the working directory.
 *
 * The disk is nearly full when less than its reserve is free. Logs are then cut, the largest first and whether or not
 * their tasks still run, until the reserve is free again. */
#pragma once

#include "agent/keeper/data/record_table.h"

/* A log of this size or less is never cut. */
enum { DISK_SPACE_SMALL_LOG_BYTES = 64 * 1024 };

/* Zeroed, it is due to look at the disk. */
struct disk_space {
    int64_t due_ms;
    int64_t due_total_bytes; /* of log_writer_total_bytes() */
    int64_t warn_at_ms;
    bool is_exhausted; /* the disk is nearly full, or nearly out of inodes, and no cut can mend that */
};

/* Call it before output is taken. It looks at the disk only when enough time has passed, or enough output. */
void disk_space_check(struct disk_space *space, struct record_table *records, int64_t now_ms);

/* A twentieth of the disk, from 8 MiB to 1 GiB, but no more than a quarter. */
int64_t disk_space_reserve_bytes(int64_t disk_bytes);
/* Cuts logs until it has freed `wanted_bytes`, and returns true, or until none can be cut. A cut takes half of a log,
 * or `step_bytes` if that is less. */
bool disk_space_cut_logs(struct record_table *records, int64_t wanted_bytes, int64_t step_bytes);
