/* Messages between replicas that are not worth storing: the names of nodes heard, and the API's own. */
#pragma once

#include "service/replica/core/operation.h"

struct relay {
    bool subscribed;
    int64_t trusted_until_ms; /* after a subscription is lost, the replica stays ready while it may be mended */
    struct error failure;     /* while it is not subscribed */
    struct listening {
        struct errand errand;
        const char *replica;
        bool subscribed_anew;
        GPtrArray *messages; /* of GBytes */
    } listening;

    GPtrArray *outbox; /* of struct parcel */
    struct sending {
        struct errand errand;
        GPtrArray *parcels;
    } sending;
};

void relay_init(struct replica *replica);
/* Once its errands are home. */
void relay_release(struct relay *relay);
void relay_step(struct replica *replica);
/* `names` is an array of texts. */
void relay_heard(struct replica *replica, const GPtrArray *names);
bool relay_is_ready(const struct replica *replica, struct error *why);
