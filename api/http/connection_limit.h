/* Chooses which connection to close when too many are open, so that there is always room for nodes.
 *
 * A connection's peer is known from its last request: a node sent a heartbeat, a client some other request with a
 * token, and a stranger neither. At the limit, each new connection displaces the one that has gone longest without a
 * request, among strangers or among clients, whichever are more. So neither a flood without a token nor a user's
 * idle connections can shut out the other, and a node's connection is never displaced. */
#pragma once

#include "base/list.h"

enum peer_kind { PEER_STRANGER, PEER_CLIENT, PEER_NODE, PEER_KINDS };

/* Embedded in a connection. Zeroed, it is not counted. */
struct connection_slot {
    struct list link;
    enum peer_kind peer;
};

struct connection_limit {
    struct list slots[PEER_KINDS];
    unsigned counts[PEER_KINDS];
    unsigned room;
};

void connection_limit_init(struct connection_limit *limit, unsigned room);
/* Adds a stranger. Returns the slot that was removed to make room for it, or NULL. */
struct connection_slot *connection_limit_add(struct connection_limit *limit, struct connection_slot *slot);
/* Notes a request from such a peer. This and the next do nothing to a slot that has been removed. */
void connection_limit_touch(struct connection_limit *limit, struct connection_slot *slot, enum peer_kind peer);
void connection_limit_remove(struct connection_limit *limit, struct connection_slot *slot);
