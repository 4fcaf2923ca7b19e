/* How a write that reaches a follower gets to the leader.
 *
 * The follower numbers the write and posts it to the inbox of the current leadership. The leader runs it, and puts the
 * answer into the same log entry as its changes. So when the follower reads that entry it has both the answer and the
 * state that goes with it, and an answer exists only if the write was committed.
 *
 * A write must not be applied twice, so it is posted again only when it cannot have taken effect: Redis refused it, or
 * the log has passed to a new leadership without its answer. In any other case it waits, and at worst ends in a 503. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/log/entry.h"

struct forwarder {
    struct replica_state *state;
    uint64_t last_number;
    struct inbox_post {
        struct operation operation;
        uint64_t leadership, first_number;
        GPtrArray *writes; /* of GBytes */
    } post;
};

void forward_init(struct forwarder *forwarder, struct replica_state *state);
void forward_release(struct forwarder *forwarder);
/* On a follower: posts the writes that wait. */
void forward_step(struct forwarder *forwarder);
/* Finds the answers to this replica's writes in an entry that has just been applied. */
void forward_take_answers(struct replica_state *state, const struct store_entry *entry);

/* On the leader: reads what a follower posted. `answer` gets its sender and number, and `write` points into it. */
bool forward_decode(GBytes *forwarded, struct store_answer *answer, struct bytes *write);
