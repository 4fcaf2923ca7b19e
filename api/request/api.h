/* The parts of a running server, as its requests reach them. All belong to the loop thread. */
#pragma once

#include "api/handler/auth.h"
#include "api/request/pacer.h"
#include "api/request/revocation.h"
#include "api/request/timers.h"

struct api {
    struct replica *replica;
    struct http *http;
    const struct route *const *routes; /* every table of routes, then NULL */
    int64_t node_timeout_ms, user_quota_bytes;
    struct admin_hashes admin_hashes;
    bool is_stopping;
    struct stock_answer *no_orders; /* the answer to most heartbeats; NULL until it is first given after a load */

    struct timers timers;
    struct revocation revocation;
    struct pacer pacer;
    struct long_polls *long_polls;
    struct node_notices *node_notices;
    struct list backups;     /* api/routes/cluster/backup.h */
    GHashTable *route_stats; /* api/request/stats.h */

    /* Opaque here. server.c makes them, for the routes that use them. */
    struct logs *logs;
    struct streams *streams;
    struct events *events;
    struct metrics *metrics;
    struct trend *trend;
    struct courier *courier;
};
