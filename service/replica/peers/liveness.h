/* Which nodes are alive. Every replica times them by its own clock, from the heartbeats that it takes and those that
 * the others relay; only the leader declares one lost.
 *
 * The clock is one of service: it stands still while this replica could not have heard a node. */
#pragma once

#include "service/model/node/node.h"

struct replica;

struct liveness {
    int64_t timeout_ms;
    int64_t service_ms;
    struct model_observer observer;
    /* A pulse for each node that is not lost, the longest unheard first. */
    struct list heard, silent;
    unsigned count, silent_count;
    /* Those heard here since the other replicas were last told. */
    struct list untold;
    int64_t tell_at_ms;
};

void liveness_init(struct liveness *liveness, int64_t timeout_ms);
void liveness_attach(struct replica *replica);
void liveness_detach(struct replica *replica);

void liveness_step(struct replica *replica);
/* On the leader, until about `most_changes` records wait for a commit. */
void liveness_lose_overdue(struct replica *replica, size_t most_changes);
/* Gives every node its whole timeout anew, after a time in which heartbeats may have been missed. */
void liveness_restart(struct replica *replica);
/* Another replica has heard the node. */
void liveness_note_relayed(struct replica *replica, const char *name);
