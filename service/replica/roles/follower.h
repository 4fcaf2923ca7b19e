/* FOLLOWING: keeps memory up to date by applying the log, and answers reads from it.
 *
 * A follower is always a little behind, yet a read must show every write that any replica has acknowledged. So before
 * it runs a read, the follower asks Redis for the head of the log, and waits until it has applied that much. One such
 * check serves all the reads that came before it was sent.
 *
 * The head is checked every tick even without reads. That is how a follower learns that the lease is free, or that
 * Redis has lost writes which memory still shows. */
#pragma once

#include "service/replica/peers/forward.h"

struct follower {
    struct replica_state *state;
    struct forwarder *forwarder;

    bool active;    /* from the snapshot on, so that the log is not trimmed away while the model is built */
    GQueue backlog; /* of store_entry: read, and not yet applied */
    struct store_position received; /* of the last entry that was read */
    uint64_t head_sequence;         /* the store has come at least this far */
    bool lease_is_free;

    struct log_read {
        struct operation operation;
        struct store_position position;
        uint64_t head_sequence;
        GPtrArray *entries;
        bool broken;
    } log_read;

    struct head_check {
        struct operation operation;
        struct store_position received; /* the follower's, when the check was started */
        struct store_meta meta;
    } head_check;
};

void follower_init(struct follower *follower, struct replica_state *state, struct forwarder *forwarder);
void follower_release(struct follower *follower);

/* Reads the log from this head on. */
void follower_begin(struct follower *follower, const struct store_meta *meta);
enum role_event follower_step(struct follower *follower);
/* Its reads start again. */
void follower_end(struct follower *follower);
void follower_note_claim_lost(struct follower *follower);
