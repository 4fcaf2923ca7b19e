/* Reading the log. */
#pragma once

#include "storage/log/entry.h"

enum { STORE_HISTORY_PAGE = 256 };

/* Appends a page of the entries after `*position` to `entries`, and moves `*position` to the last. If there are none,
 * it waits up to `wait_ms` for one. It stops, and sets `*broken`, at a gap, a fork or an entry that this release cannot
 * read: whoever stands there must load afresh. The entries may not have reached Redis's replicas yet. */
bool store_history_read(struct store_connection *connection, struct store_position *position, int wait_ms,
                        GPtrArray *entries, bool *broken, struct error *error);
