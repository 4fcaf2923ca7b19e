/* Backups: one consistent, versioned and checksummed copy of a cluster's records. backup_reader.h makes one. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "storage/config.h"

struct backup_summary {
    char cluster[33];
    int64_t taken_at_ms;
    uint64_t records;
};

/* Whether the bytes are a whole, undamaged backup in a format that this release reads. */
bool backup_check(struct bytes backup, struct backup_summary *summary, struct error *error);

/* Writes a backup into an empty store, all or nothing, with every node cordoned. Blocks until it is done. */
bool backup_restore(const struct store_config *config, struct bytes backup, struct backup_summary *summary,
                    struct error *error);
