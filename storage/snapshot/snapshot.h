/* All records as they were after one commit. */
#pragma once

#include "storage/log/meta.h"

struct store_snapshot {
    struct store_head head;
    GArray *records;     /* of struct store_record, by kind and then by key, the shorter first; none is deleted */
    GStringChunk *bytes; /* what they point into; equal kinds are one pointer */
};

/* Reads the store page by page, without holding up its leader, and refuses one that has lost records. `cluster` is as
 * for store_head_check(). */
struct store_snapshot *store_snapshot_read(struct store_connection *connection, const char *cluster,
                                           struct error *error);

struct store_snapshot *store_snapshot_new(void);
/* Copies a record in. It replaces or deletes any earlier one of its key, once the snapshot is settled. */
void store_snapshot_add(struct store_snapshot *snapshot, const struct store_record *record);
void store_snapshot_settle(struct store_snapshot *snapshot);
/* The index at which the records of a kind begin, or would. */
guint store_snapshot_find(const struct store_snapshot *snapshot, const char *kind);
guint store_snapshot_count(const struct store_snapshot *snapshot, const char *kind);
/* Accepts NULL. */
void store_snapshot_free(struct store_snapshot *snapshot);
