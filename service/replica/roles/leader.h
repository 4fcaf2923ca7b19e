/* LEADING: fills the next commit, with requests, other replicas' letters, timers and scheduling rounds. */
#pragma once

#include "service/model/model.h"
#include "service/replica/core/operation.h"
#include "service/replica/request.h"

struct leader {
    struct retention retention;
    GQueue letters; /* of GBytes: taken from the inbox, and not yet run */
    bool letter_was_last;
    uint64_t worked_into; /* the writer's `sealed_count` when timers and rounds last had their turn */
    struct collection {
        struct errand errand;
        uint64_t leadership;
        GPtrArray *letters;
    } collection;
};

void leader_step(struct replica *replica);
/* Its letters are dropped; their senders will see a new leadership, and send them again. */
void leader_end(struct replica *replica);
void leader_run_write(struct replica *replica, struct replica_request *request);
