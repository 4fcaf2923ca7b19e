/* Backups: one consistent, versioned and checksummed copy of a cluster's records. */
#pragma once

#include "base/codec.h"
#include "base/error.h"
#include "storage/config.h"

struct replica;

struct backup_summary {
    char cluster[33];
    int64_t taken_at_ms;
    uint64_t records;
};

/* Takes ownership of `backup`, which is NULL when `error` is not. */
typedef void backup_taken(void *context, GBytes *backup, const struct error *error);

/* Reads a backup from the store, on a thread of its own, while the cluster works on. It holds all that was acknowledged
 * before this call. `taken` is called once, from replica_step(), at the latest before replica_stopped() is true. */
void backup_take(struct replica *replica, backup_taken *taken, void *context);

/* Whether the bytes are a whole, undamaged backup in a format that this release reads. */
bool backup_check(struct bytes backup, struct backup_summary *summary, struct error *error);

/* Writes a backup into an empty store, all or nothing, with every node cordoned. Blocks until it is done. */
bool backup_restore(const struct store_config *config, struct bytes backup, struct backup_summary *summary,
                    struct error *error);
