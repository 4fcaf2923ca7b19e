/* What a replica is made of. Only the files beside this one see it. The parts in the folders below know only the shared
 * state and the lower parts that they were given: core/ first, then peers/, then roles/. */
#pragma once

#include "service/replica/peers/relay.h"
#include "service/replica/roles/follower.h"
#include "service/replica/roles/leader.h"
#include "service/replica/roles/loader.h"

struct replica {
    struct replica_state state;
    struct store_capacity capacity;

    struct liveness liveness;
    struct relay relay, stream_relay;
    struct forwarder forwarder;

    struct loader loader;
    struct follower follower;
    struct committer committer;
    struct leader leader;

    unsigned backups, lookups; /* under way */
};
