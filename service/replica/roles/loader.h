/* LOADING: fetches a snapshot, and builds the model from it in slices, so that the loop keeps turning. */
#pragma once

#include "service/replica/core/operation.h"
#include "service/replica/core/records.h"

struct loader {
    struct fetch {
        struct errand errand;
        char cluster[STORE_CLUSTER_SIZE]; /* empty the first time, when an empty store begins a new cluster */
        struct store_snapshot *snapshot;
    } fetch;

    /* While the model is being built. */
    struct store_snapshot *snapshot;
    struct model *model;
    struct records_cursor cursor;
};

void loader_step(struct replica *replica);
void loader_end(struct replica *replica);
