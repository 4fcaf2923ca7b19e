/* Reading the log, which followers do all the time and a snapshot does while it scans. The leader trims old entries, so
 * a reader that falls too far behind finds a gap. */
#pragma once

#include "storage/log/entry.h"

enum { STORE_LOG_PAGE = 256 };

/* Appends a page of the entries after `*position` to `entries`, and moves `*position` to the last. If there are none,
 * it waits up to `wait_ms` for one. It stops, and sets `*broken`, at a gap, a fork or an entry that this release cannot
 * read: the reader must then load afresh. The entries may not have reached Redis's replicas yet. */
bool store_log_read(struct store_connection *connection, struct store_position *position, int wait_ms,
                    GPtrArray *entries, bool *broken, struct error *error);
