/* Messages between replicas that are not worth storing: the names of the nodes that each has heard, and whatever the
 * API gives to replica_relay(). They go over Redis's channels, so a replica that is not subscribed misses them.
 *
 * A replica has a second relay for streams, with its own threads and channels, so that their data delays nothing else.
 */
#pragma once

#include "service/replica/core/operation.h"
#include "service/replica/peers/liveness.h"
#include "storage/messages/relay.h"

struct relay {
    struct replica_state *state;
    enum store_lane lane;
    struct liveness *liveness; /* NULL in the lane of streams */

    bool subscribed;
    int64_t ready_until_ms; /* after a subscription is lost, the replica stays ready while it subscribes again */
    struct error failure;   /* while it is not subscribed */
    struct relay_receive {
        struct operation operation;
        const char *replica;
        bool subscribed_anew;
        GPtrArray *messages; /* of GBytes */
    } receive;

    GPtrArray *outbox; /* of struct relay_message */
    size_t outbox_bytes;
    struct relay_publish {
        struct operation operation;
        GPtrArray *messages; /* likewise */
    } publish;
};

void relay_init(struct relay *relay, struct replica_state *state, enum store_lane lane, struct liveness *liveness);
/* None of its operations may be running. */
void relay_release(struct relay *relay);
void relay_step(struct relay *relay);
/* As replica_relay(). */
void relay_send(struct relay *relay, const char *to, struct bytes message);
bool relay_is_ready(const struct relay *relay, struct error *why);
