/* A commit is the only way to change the store. It is one Lua script, which Redis runs without interruption: it checks
 * the head of the log, appends an entry, writes the entry's records and renews the lease.
 *
 * The entry in a private Redis is a mere marker, unless a scan is under way (storage/snapshot/scan.h).
 *
 * Fencing. Every commit names the head that it expects, which is the last commit that its sender knows of, and does
 * nothing if the head is elsewhere. Of two replicas that both believe they lead, only the first to commit can succeed.
 * The other is "fenced": its memory is out of date, and nothing that it decided reaches the store. Safety rests on this
 * check alone.
 *
 * The lease is a key that expires unless the leader renews it. It only tells the other replicas when to try to take
 * over, so a wrong clock or a frozen process can delay an election, but cannot corrupt the store.
 *
 * Retries. When a connection fails in mid-commit, the sender cannot know whether the script ran, so it sends the same
 * commit again. If the first try ran, the head has moved, and the script looks up the entry at the commit's sequence
 * number. An entry of the same leadership can only be this very commit, so the script reports success and writes
 * nothing. */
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
    struct store_position expected_head;
    struct store_entry *entry; /* follows `expected_head`; NULL only checks the head */
    enum store_lease lease;
    uint64_t trim_below; /* entries before this sequence leave the log */
};

enum store_outcome {
    STORE_COMMITTED, /* now, or when it was sent before */
    STORE_LEASED,    /* a claim found the lease held */
    STORE_FENCED,    /* the head is elsewhere, and the entry is not in the log */
    STORE_FORGOTTEN, /* the head is elsewhere, and the log no longer tells whether an earlier try succeeded */
};

/* After a failure the outcome is unknown. Sending the same commit again is safe, and is the way to learn it. */
bool store_commit(struct store_connection *connection, const struct store_commit *commit, enum store_outcome *outcome,
                  struct error *error);
