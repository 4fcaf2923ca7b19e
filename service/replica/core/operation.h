/* Operations on Redis, as the event loop sees them.
 *
 * A part of the replica embeds a `struct operation`, beside its input and output, for each thing that it asks of Redis.
 * So at most one of each type is under way. On every step the part starts those that are due. Each runs on a store
 * thread (storage/connection/thread.h), and its `done` is called on the loop in a later step. */
#pragma once

#include "service/replica/core/state.h"

struct operation;

struct operation_type {
    enum replica_thread thread;
    /* On that thread. It may touch nothing but the operation's own input and output. */
    bool (*run)(struct store_operation *operation, struct store_connection *connection, struct error *error);
    /* On the loop, whether it succeeded or not. */
    enum role_event (*done)(struct operation *operation);
    /* Whether a change of role makes it stale, so that `done` is not called. */
    bool ends_with_role;
    /* Whether its outcome is the measure of the store's health. */
    bool measures_health;
};

struct operation {
    struct store_operation store;
    const struct operation_type *type;
    bool running;      /* while it is, its input and output belong to the thread */
    unsigned failures; /* in a row */
    uint64_t epoch;    /* the replica's, when it was started */
    int64_t next_ms;   /* when it is next due; after a failure, a little later */
};

/* Whether it is not running and its time has come. Otherwise a step will follow when that may have changed. */
bool operation_is_due(struct replica_state *state, const struct operation *operation);
void operation_start(struct replica_state *state, struct operation *operation, const struct operation_type *type);
/* The next that has finished and is not stale, or NULL. The caller calls its `done`. */
struct operation *operation_take_finished(struct replica_state *state);
