/* What the store says about itself: which cluster it holds, in which format, and where its log ends.
 *
 * The log has one entry for each commit, numbered by a sequence without gaps. A leadership is one replica's unbroken
 * time as leader, and has a random id. A position is a sequence number with the leadership that wrote it. Both are
 * needed, because a Redis that loses writes lets another leadership use the same numbers again. The head is the
 * position of the last commit. */
#pragma once

#include "storage/connection/connection.h"

enum { STORE_CLUSTER_SIZE = 33 };

struct store_position {
    uint64_t leadership, sequence;
};

static inline bool store_position_equal(struct store_position one, struct store_position other)
{
    return one.leadership == other.leadership && one.sequence == other.sequence;
}

struct store_meta {
    char cluster[STORE_CLUSTER_SIZE]; /* empty if the store is */
    int64_t format;
    struct store_position head;
    int64_t lease_ms; /* what is left of the leader's lease; 0 if there is none */
};

/* A random id for a leadership or a replica: above 0 and below 2^63. */
uint64_t store_new_id(void);

/* Fails on a Redis that is not a writable primary, whose head may be stale. */
bool store_meta_read(struct store_connection *connection, struct store_meta *meta, struct error *error);
/* Whether nothing of a cluster is left, not even records that have outlived the key `meta`. */
bool store_is_empty(struct store_connection *connection, bool *is_empty, struct error *error);
/* Begins a new cluster if the store is empty, and fails if this Redis user could not commit to it. */
bool store_meta_create(struct store_connection *connection, struct error *error);
/* Whether this release may load the store. `cluster` is the id that it must have, or empty for any. */
bool store_meta_check(const struct store *store, const struct store_meta *meta, const char *cluster,
                      struct error *error);
