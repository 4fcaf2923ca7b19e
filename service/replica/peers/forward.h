/* A follower's writes: posted to the leadership's inbox, and answered in the log entry that commits them.
 *
 * A write is sent again only when it cannot have taken effect: Redis refused it, or the log has gone on to a new
 * leadership without its answer. Any other doubt ends in a 503. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/log/entry.h"

struct forward {
    uint64_t last_number;
    struct post {
        struct errand errand;
        uint64_t leadership, first_number;
        GPtrArray *letters; /* of GBytes */
    } post;
};

void forward_step(struct replica *replica);
void forward_take_answers(struct replica *replica, const struct store_entry *entry);
/* The leadership that they were sent to has ended. */
void forward_again(struct replica *replica);

/* On the leader. The answer gets the letter's sender and number, and `write` points into the letter. */
bool forward_open_letter(GBytes *letter, struct store_answer *answer, struct bytes *write);
