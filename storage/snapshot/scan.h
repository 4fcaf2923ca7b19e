/* Reading a consistent snapshot from a store that is being written.
 *
 * Reading all records in one command would block Redis, and the leader with it. So they are scanned page by page, and
 * each is seen as it was at some moment of the scan. The log entries that were committed during the scan are then
 * applied on top. An entry holds whole records, so applying one that the scan already saw does no harm, and the result
 * is exactly the state at the scan's end. The log is read between pages, before the leader can trim it. */
#pragma once

#include "storage/snapshot/snapshot.h"

/* Refuses a store that has lost records. `cluster` is as for store_meta_check(). */
struct store_snapshot *store_snapshot_read(struct store_connection *connection, const char *cluster,
                                           struct error *error);
/* The same, but without the records of one kind, which take no memory either. */
struct store_snapshot *store_snapshot_read_without(struct store_connection *connection, const char *cluster,
                                                   const char *kind, struct error *error);
