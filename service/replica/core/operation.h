/* The replica's errands to Redis. Each part of the replica embeds one for each thing that it asks, so at most one of a
 * sort is under way. On every step the part looks at its state, and sends the errands that are due. */
#pragma once

#include "storage/connection/thread.h"

struct replica;
struct errand;

/* How often an idle replica speaks to Redis, and the longest that an errand blocks there. */
enum { ERRAND_TICK_MS = 500 };

enum errand_lane {
    LANE_COMMIT,
    LANE_READER,  /* loads, then blocks on the log or on the inbox */
    LANE_COURIER, /* short errands that somebody waits for */
    LANE_RELAY,
    LANE_WATCH,
    LANE_BACKUP,
    LANE_COUNT
};

struct errand_type {
    enum errand_lane lane;
    bool (*run)(struct store_operation *errand, struct store_connection *connection, struct error *error);
    /* On the loop, whether it succeeded or not. Not called for an outdated errand. */
    void (*done)(struct replica *replica, struct errand *errand);
    /* Whether it is outdated by a change of role. */
    bool of_role;
    /* Whether its outcome is the measure of the store's health. */
    bool vital;
};

struct errand {
    struct store_operation store;
    const struct errand_type *type;
    bool busy; /* while it is, the struct around it belongs to the lane */
    unsigned failures;
    uint64_t epoch;
    int64_t next_ms; /* when it is next due; after a failure, a little later */
};

/* Whether it is at home and its time has come. Otherwise a step will follow when that may have changed. */
bool errand_is_due(struct replica *replica, const struct errand *errand);
void errand_send(struct replica *replica, struct errand *errand, const struct errand_type *type);
/* Takes in those that have come back. */
void errand_collect(struct replica *replica);
