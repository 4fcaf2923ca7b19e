/* Whether Redis serves, and has room.
 *
 * One vital errand (a load, a look at the head or a commit) is sent at least every tick. From then until one succeeds,
 * Redis is in doubt. Doubt that lasts makes the replica unready; with a failure to show for it, requests are refused.
 * A Redis that is only slow keeps them waiting instead. */
#pragma once

#include "service/replica/core/operation.h"
#include "storage/connection/info.h"

struct health {
    int64_t doubted_since_ms; /* or 0 */
    int64_t recovered_ms;     /* when the last outage ended; or 0 */
    bool failing;
    struct error failure; /* the latest, while `failing` */
    guint logged_hash;    /* of the last failure that was logged */
    int64_t logged_ms;

    struct store_memory memory;
    int64_t written_bytes; /* since that was measured */
    struct watch {
        struct errand errand;
        struct store_memory memory;
        int64_t written_bytes; /* what the measure will include */
    } watch;
};

void health_step(struct replica *replica);

void health_note_asked(struct replica *replica);
/* `failure` is NULL for a success. */
void health_note_answered(struct replica *replica, const struct error *failure);
void health_note_written(struct replica *replica, size_t bytes);
/* Takes time in which this process did not run out of the doubt. */
void health_excuse(struct replica *replica, int64_t stall_ms);

/* Whether Redis answers as quickly as a healthy one does. */
bool health_is_prompt(const struct replica *replica);
bool health_is_out(const struct replica *replica);
bool health_refuses(const struct replica *replica);
/* The 503 for a store that is out or slow. Returns false. */
bool health_explain(const struct replica *replica, struct error *error);
