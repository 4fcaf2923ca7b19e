/* LEADING: decides what goes into the next commit.
 *
 * There are three sources: this replica's requests, the writes that followers have forwarded, and background work
 * (timers, lost nodes, schedules and scheduling rounds). Each gets a share of a full commit, so none can starve
 * another. */
#pragma once

#include "service/model/model.h"
#include "service/replica/peers/liveness.h"
#include "service/replica/roles/committer.h"

struct leader {
    struct replica_state *state;
    struct committer *committer;
    struct liveness *liveness;
    struct retention retention;

    GQueue forwarded; /* of GBytes: writes taken from the inbox, and not yet run */
    bool forwarded_was_last;
    uint64_t background_commit; /* the committer's `sealed_count` when background work last had its turn */
    bool round_left_work;       /* the last scheduling round ended before its work did */
    struct inbox_take {
        struct operation operation;
        uint64_t leadership;
        GPtrArray *writes; /* of GBytes */
    } take;
};

void leader_init(struct leader *leader, struct replica_state *state, struct committer *committer,
                 struct liveness *liveness);
void leader_release(struct leader *leader);
void leader_step(struct leader *leader);
/* Drops the forwarded writes that it has not run. Their senders will see a new leadership, and post them again. */
void leader_end(struct leader *leader);
