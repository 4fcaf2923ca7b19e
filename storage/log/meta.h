/* The store's identity and the head of its log. */
#pragma once

#include "storage/connection/connection.h"

enum { STORE_CLUSTER_SIZE = 33 };

/* A point in the store's history. Sequences have no gaps; the leadership tells forks of the history apart. */
struct store_position {
    uint64_t leadership, sequence;
};

struct store_head {
    char cluster[STORE_CLUSTER_SIZE]; /* empty if the store is */
    int64_t format;
    struct store_position position;
    int64_t lease_ms; /* what is left of the leader's lease; 0 if there is none */
};

/* A random id for a leadership or a replica: above 0 and below 2^63. */
uint64_t store_new_id(void);

/* Fails on a Redis that is not a writable primary, whose head may be stale. */
bool store_head_read(struct store_connection *connection, struct store_head *head, struct error *error);
/* Whether nothing of a cluster is left, not even records that have outlived its head. */
bool store_is_empty(struct store_connection *connection, bool *is_empty, struct error *error);
/* Begins a new cluster if the store is empty, and fails if this Redis user could not commit to it. */
bool store_head_create(struct store_connection *connection, struct error *error);
/* Whether this release may load the store. `cluster` is the id that it must have, or empty for any. */
bool store_head_check(const struct store *store, const struct store_head *head, const char *cluster,
                      struct error *error);
