/* How a replica calls the layer above it. */
#pragma once

#include "storage/record.h"

struct schedule;

enum replica_timing { REPLICA_ROUND, REPLICA_COMMIT };

typedef void replica_receiver(void *context, const char *from, struct bytes message);

/* Hooks are called from replica_step() alone, and may submit requests. Any but `execute` may be NULL. */
struct replica_hooks {
    void *context;

    /* On the leader: runs a write that another replica encoded, and appends the answer for its `accept`. */
    void (*execute)(void *context, struct bytes write, GString *answer);
    /* On the leader: acts on a schedule that is due, so that it no longer is. */
    void (*fire)(void *context, struct schedule *schedule);
    /* On the leader, in each step that has room in the next commit: sees to the notices, and may change them. */
    void (*notify)(void *context);

    /* Memory shows exactly the state after commit `sequence`, which changed these records. The leader may yet be
     * fenced, so what is rendered here leaves the process only through replica_show(), or after `committed`. Every
     * replica sees the same commits under the same numbers, one after the other; some change no record. */
    void (*changed)(void *context, uint64_t sequence, const struct store_record *records, size_t count);
    /* Everything up to `sequence` is in the store. Always comes before the next `changed`, unless `dropped` does. */
    void (*committed)(void *context, uint64_t sequence);
    /* Memory is about to be freed. What `changed` reported since the last `committed` is void. */
    void (*dropped)(void *context);
    /* Memory shows the state after commit `sequence`. Anything may have changed without a call of `changed`. */
    void (*loaded)(void *context, uint64_t sequence);

    /* What the replica with the id `from` gave to replica_relay(), and to replica_relay_stream(). */
    replica_receiver *relayed, *streamed;

    void (*timed)(void *context, enum replica_timing timing, int64_t duration_us);
};
