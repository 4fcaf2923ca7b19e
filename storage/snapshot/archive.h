/* A snapshot as a file: a line that names the format, the fields of base/codec.h, and a BLAKE2b digest of both. */
#pragma once

#include "storage/snapshot/snapshot.h"

GBytes *store_archive_encode(const struct store_snapshot *snapshot, int64_t taken_at_ms);
/* Refuses anything but a whole, undamaged archive that this release can read. */
struct store_snapshot *store_archive_decode(struct bytes archive, int64_t *taken_at_ms, struct error *error);
