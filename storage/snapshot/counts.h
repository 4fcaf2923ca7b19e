/* How many records of each kind the store should hold, so that a load can tell when Redis has lost some.
 *
 * The counts are fields of `meta`, named "count:KIND". Each commit moves them by the records that it adds and deletes,
 * so a record that vanishes in any other way stays counted. The field `counted` holds the sequence of the last commit
 * that did so. It falls behind the head while a release that keeps no counts leads: there is then nothing to check
 * against, until the next commit of this one counts afresh. */
#pragma once

#include "storage/snapshot/snapshot.h"

/* The counts after one commit, and its position, read in one step. */
struct store_counts {
    struct store_position position;
    GHashTable *by_kind; /* name to count; empty if the store has no counts for that commit */
};

/* Release the counts whether or not it succeeds. */
bool store_counts_read(struct store_connection *connection, struct store_counts *counts, struct error *error);
void store_counts_release(struct store_counts *counts);

/* Refuses a snapshot of the same commit that lacks records. */
bool store_counts_check(const struct store *store, const struct store_counts *counts,
                        const struct store_snapshot *snapshot, struct error *error);
/* Refuses a store that now lacks records of one kind, without reading them. */
bool store_counts_check_kind(struct store_connection *connection, const char *kind, struct error *error);
