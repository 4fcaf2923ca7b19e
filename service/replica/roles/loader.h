/* LOADING: fetches a snapshot of the store, and builds the model from it in slices, so that the loop keeps turning. */
#pragma once

#include "service/replica/core/operation.h"
#include "service/replica/core/records.h"

struct loader {
    struct replica_state *state;
    struct snapshot_fetch {
        struct operation operation;
        char cluster[STORE_CLUSTER_SIZE]; /* empty the first time, when an empty store begins a new cluster */
        struct store_snapshot *snapshot;
    } fetch;

    /* From ROLE_SNAPSHOT_READ until loader_end(). */
    struct store_snapshot *snapshot;
    struct model *model; /* whole at ROLE_LOADED, when it is there to be taken */
    struct records_cursor cursor;
};

void loader_release(struct loader *loader);
enum role_event loader_step(struct loader *loader);
void loader_end(struct loader *loader);
