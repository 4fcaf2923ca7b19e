/* Store threads. A lane is one thread with one connection, which does errands in the order given; finished errands
 * collect in a tray, which wakes the loop. An errand belongs to its lane from store_lane_push() until the tray returns
 * it, so nothing else needs a lock. */
#pragma once

#include "base/list.h"
#include "storage/connection/connection.h"

struct store_tray;
struct store_lane;

/* Embedded in a struct that holds the errand's input and output. */
struct store_errand {
    /* On the lane's thread, once it is connected. */
    bool (*run)(struct store_errand *errand, struct store_connection *connection, struct error *error);

    /* Set by the lane. */
    bool succeeded;
    bool in_doubt; /* it failed, and Redis may have acted on it all the same */
    struct error error;
    struct list link;
};

struct store_tray *store_tray_create(struct error *error);
/* Accepts NULL. It must be empty, and its lanes destroyed. */
void store_tray_destroy(struct store_tray *tray);
/* Readable from when an errand finishes until store_tray_take() returns NULL. */
int store_tray_fd(const struct store_tray *tray);
struct store_errand *store_tray_take(struct store_tray *tray);

struct store_lane *store_lane_create(struct store *store, struct store_tray *tray, const char *name);
void store_lane_push(struct store_lane *lane, struct store_errand *errand);
/* Accepts NULL. Waits for its errands, which store_interrupt() cuts short; they end up in the tray. */
void store_lane_destroy(struct store_lane *lane);
