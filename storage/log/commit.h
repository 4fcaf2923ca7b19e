/* The one way to change the store: a script that checks the head, appends to the log, writes the records and renews
 * the lease, all or nothing.
 *
 * The check of the head is the fence, and all that safety rests on. The lease only says when to hold an election. */
#pragma once

#include "storage/log/entry.h"

enum { STORE_LEASE_MS = 2000 };
/* A larger commit is made all the same, but followers cannot follow it, and load afresh. The leader stays far below
 * this, unless a single step that cannot be divided, such as the loss of a node, changes that much. */
enum { STORE_LOG_ENTRY_BYTES_MAX = 48 << 20 };

enum store_lease {
    STORE_LEASE_KEEP,  /* leaves it alone, so that a commit without an entry writes nothing */
    STORE_LEASE_TAKE,  /* takes or renews it, whoever holds it */
    STORE_LEASE_CLAIM, /* takes it if it is free, and otherwise commits nothing */
    STORE_LEASE_FREE,
};

struct store_commit {
    struct store_position head; /* where the store must be */
    struct store_entry *entry;  /* follows `head`; NULL only checks that the store is still there */
    enum store_lease lease;
    uint64_t trim_below; /* entries before this sequence leave the log */
};

enum store_outcome {
    STORE_COMMITTED, /* now, or when it was sent before */
    STORE_LEASED,    /* a claim found the lease held */
    STORE_FENCED,    /* the head is elsewhere, and the entry is not in the history */
    STORE_FORGOTTEN, /* the head is elsewhere, and the log no longer tells whether an earlier try succeeded */
};

/* After a failure the outcome is unknown. Sending the same commit again is safe, and is the way to learn it. */
bool store_commit(struct store_connection *connection, const struct store_commit *commit, enum store_outcome *outcome,
                  struct error *error);
