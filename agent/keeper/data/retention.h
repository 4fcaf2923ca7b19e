/* How long an attempt is remembered, and its logs and directory kept, once it has ended. A status that the server
 * has not acknowledged is kept for ever. */
#pragma once

#include "agent/keeper/data/record_table.h"

#define RETENTION_MS (INT64_C(7) * 24 * 3600 * 1000)
/* Files this new stay even on a disk that has no room left. */
#define RETENTION_LEAST_MS (INT64_C(3600) * 1000)

/* Past this many, the oldest attempts that have no files are forgotten before their time. */
enum { RETENTION_COUNT = 200000 };

/* Forgets the attempts that are too old or too many, and discards the files of the former. Its cost does not grow with
 * the number that stay. */
void retention_sweep(struct record_table *records, int64_t wall_ms);

/* The last resort, for a disk that would otherwise stop the node: discards the files of the oldest tenth of the
 * attempts that have had them for RETENTION_LEAST_MS. */
void retention_discard_oldest(struct record_table *records, int64_t wall_ms);
