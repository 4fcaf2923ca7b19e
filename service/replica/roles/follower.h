/* FOLLOWING: applies the log, serves reads once it has caught up with the head, and claims a lease that is free. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/log/entry.h"

struct follower {
    bool active; /* from the snapshot on, so that the log is not trimmed away while the model is built */
    struct store_position received; /* of the last of `backlog` */
    GQueue backlog;                 /* of store_entry */
    uint64_t head_sequence;         /* the store has come at least this far */
    bool lease_is_free;

    struct tail {
        struct errand errand;
        struct store_position position;
        uint64_t head_sequence;
        GPtrArray *entries;
        bool broken;
    } tail;

    struct look {
        struct errand errand;
        struct store_position received; /* when it was sent */
        struct store_meta head;
    } look;
};

void follower_begin(struct replica *replica, const struct store_meta *head);
void follower_step(struct replica *replica);
/* Its reads start again. */
void follower_end(struct replica *replica);
/* Another replica has the lease, or has moved the head. */
void follower_note_claim_lost(struct replica *replica);
