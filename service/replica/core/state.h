/* The state that all parts of a replica share.
 *
 * In every role but LEADING, memory is exactly the state after the commit at `position`. A leader's memory is ahead of
 * that by the commit in flight and the one that is being filled.
 *
 * No part changes the role itself. It returns an event, and service/replica/transitions.h acts on that. */
#pragma once

#include "service/replica/core/health.h"
#include "service/replica/core/requests.h"
#include "service/replica/hooks.h"
#include "storage/connection/thread.h"
#include "storage/log/meta.h"

enum replica_role { REPLICA_LOADING, REPLICA_FOLLOWING, REPLICA_CLAIMING, REPLICA_LEADING };

enum role_event {
    ROLE_UNCHANGED,
    ROLE_SNAPSHOT_READ, /* the loader has a snapshot, and begins to build the model */
    ROLE_LOADED,        /* the loader has built the model */
    ROLE_LEASE_FREE,    /* the follower has caught up, and nobody holds the lease */
    ROLE_CLAIM_WON,     /* the first entry of a new leadership is committed */
    ROLE_CLAIM_LOST,    /* another replica has the lease, or has moved the head */
    ROLE_RESIGNED,      /* the last entry of the leadership is committed */
    ROLE_DIVERGED,      /* memory may differ from the store */
};

/* An operation that blocks, or takes long, has a thread of its own so that it delays no other. */
enum replica_thread {
    THREAD_COMMIT,
    THREAD_READER, /* loads, then blocks on the log or on the inbox */
    THREAD_CALLS,  /* short operations that somebody waits for */
    THREAD_RELAY,
    THREAD_STREAMS_IN,
    THREAD_STREAMS_OUT,
    THREAD_WATCH,
    THREAD_BACKUP,
    THREAD_LOOKUP, /* reads the records that are not in memory */
    THREAD_COUNT
};

struct replica_state {
    struct replica_hooks hooks;
    uint64_t id;
    char id_text[17];
    char cluster[STORE_CLUSTER_SIZE];

    struct store *store;
    struct store_completions *completions;
    struct store_thread *threads[THREAD_COUNT]; /* each started on first use */
    struct worker_pool *workers;

    enum replica_role role;
    bool role_is_settled; /* false from a load until it is known whether this replica leads */
    uint64_t epoch;       /* counts the changes of role that make operations under way stale */
    struct store_position position;
    struct model *model;         /* NULL while LOADING */
    struct scheduler *scheduler; /* likewise */
    uint64_t last_number;        /* the highest in the models that it has dropped, which Redis may have lost */

    struct loop_clock clock;
    int64_t stop_by_ms; /* monotonic; 0 unless the replica is stopping */
    struct store_health health;
    struct request_queues requests;
};

/* Runs the request against memory, and puts it in the queue `next`. */
void state_run_request(struct replica_state *state, struct replica_request *request, struct list *next);
/* Logs why memory may differ from the store, and returns ROLE_DIVERGED. */
enum role_event state_diverged(const char *cause);

/* These call the hooks. `records` may be NULL for none. */
void state_report_changed(struct replica_state *state, uint64_t sequence, const GArray *records);
void state_report_committed(struct replica_state *state);
void state_report_time(struct replica_state *state, enum replica_timing timing, int64_t began_us);
