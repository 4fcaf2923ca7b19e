/* A snapshot holds all records as they were after one commit. A replica loads its state from one, and a backup is one
 * in a file. It is built by adding records in any order and then compacting them. */
#pragma once

#include "storage/log/meta.h"

struct store_snapshot {
    struct store_meta meta;
    GArray *records;     /* of struct store_record, by kind and then by key, the shorter first; none is deleted */
    GStringChunk *bytes; /* what they point into; equal kinds are one pointer */
};

struct store_snapshot *store_snapshot_new(void);
/* Copies a record in. It replaces or deletes any earlier one of its key, once the snapshot is compacted. */
void store_snapshot_add(struct store_snapshot *snapshot, const struct store_record *record);
/* Sorts the records, and keeps only the last that was added for each key. */
void store_snapshot_compact(struct store_snapshot *snapshot);
/* The index at which the records of a kind begin, or would. */
guint store_snapshot_find(const struct store_snapshot *snapshot, const char *kind);
guint store_snapshot_count(const struct store_snapshot *snapshot, const char *kind);
/* Accepts NULL. */
void store_snapshot_free(struct store_snapshot *snapshot);
