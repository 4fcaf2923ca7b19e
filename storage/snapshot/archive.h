/* A snapshot as a file: a line that names the format, the fields of base/codec.h, and a BLAKE2b digest of both. */
#pragma once

#include "storage/snapshot/snapshot.h"

/* Each of these three appends to `out`, which may be sent and emptied between them. A record replaces or deletes any
 * earlier one of its key. */
struct store_archive_writer *store_archive_begin(GString *out);
void store_archive_put(struct store_archive_writer *writer, GString *out, const struct store_record *record);
void store_archive_end(struct store_archive_writer *writer, GString *out, const struct store_meta *meta,
                       int64_t taken_at_ms);
/* Accepts NULL. */
void store_archive_writer_free(struct store_archive_writer *writer);

/* All of that at once. */
GBytes *store_archive_encode(const struct store_snapshot *snapshot, int64_t taken_at_ms);
/* Refuses anything but a whole, undamaged archive that this release can read. */
struct store_snapshot *store_archive_decode(struct bytes archive, int64_t *taken_at_ms, struct error *error);
