/* Which nodes are alive.
 *
 * A node may send its heartbeats to any replica. So every replica times every node, from the heartbeats that it takes
 * and those that the others relay. After half the timeout a node is silent, and gets no new tasks. After all of it the
 * leader declares the node lost.
 *
 * Silence is measured in listening time, a clock that stands still whenever this replica could not have heard a node.
 * That is why an outage of Berth or Redis loses no node. */
#pragma once

#include "service/model/node/node.h"
#include "service/replica/core/state.h"

struct liveness {
    struct replica_state *state;
    int64_t timeout_ms;
    int64_t listening_ms;
    struct model_observer observer;
    /* Each node that is not lost is in one of these, the longest unheard first. */
    struct list heard, silent;
    unsigned count, silent_count;
    /* Those heard here since the other replicas were last told. */
    struct list unreported;
    int64_t report_at_ms;
};

void liveness_init(struct liveness *liveness, struct replica_state *state, int64_t timeout_ms);
/* Begin and end the tracking of the model's nodes. */
void liveness_attach(struct liveness *liveness);
void liveness_detach(struct liveness *liveness);

void liveness_step(struct liveness *liveness);
/* On the leader, until about `most_changes` records wait for a commit. */
void liveness_lose_overdue(struct liveness *liveness, size_t most_changes);
/* Gives every node its whole timeout anew, after a time in which heartbeats may have been missed. */
void liveness_restart(struct liveness *liveness);

/* This replica has heard the node. */
void liveness_note_heard(struct liveness *liveness, struct node *node);
/* Another replica has. */
void liveness_note_relayed(struct liveness *liveness, const char *name);
/* The names of the nodes that the other replicas should now be told of, or NULL. Free the array, and not the names. */
GPtrArray *liveness_take_report(struct liveness *liveness);
