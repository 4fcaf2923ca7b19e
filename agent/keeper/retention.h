/* How long an attempt is remembered, and its logs and directory kept, once it has ended. An outcome that the server
 * has not acknowledged is kept for ever. */
#pragma once

#include "agent/keeper/roster.h"

#define RETENTION_MS (INT64_C(7) * 24 * 3600 * 1000)
/* For files alone, on a disk that is short of room. */
#define RETENTION_SHORT_MS (INT64_C(3600) * 1000)

enum { RETENTION_COUNT = 200000 };

/* Forgets the attempts that are too old or too many, and discards their files. */
void retention_sweep(struct roster *roster, int64_t wall_ms, bool is_short_of_room);
