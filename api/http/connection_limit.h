/* Keeps room for nodes among the open connections.
 *
 * A connection has the rank that its last request earned. When too many are open, each new one displaces the one that
 * has gone longest without a request, among strangers or among clients, whichever are more. So neither a flood without
 * a token nor a user's idle connections can shut out the other, and a node's connection is never displaced. */
#pragma once

#include "base/list.h"

enum crowd_rank { CROWD_STRANGER, CROWD_CLIENT, CROWD_NODE, CROWD_RANKS };

/* Embedded in a connection. Zeroed, it is in no crowd. */
struct crowd_member {
    struct list link;
    enum crowd_rank rank;
};

struct crowd {
    struct list members[CROWD_RANKS];
    unsigned counts[CROWD_RANKS];
    unsigned room;
};

void crowd_init(struct crowd *crowd, unsigned room);
/* Adds a stranger. Returns the member that has left to make room for it, or NULL. */
struct crowd_member *crowd_join(struct crowd *crowd, struct crowd_member *member);
/* These do nothing to a member that has left. */
void crowd_promote(struct crowd *crowd, struct crowd_member *member, enum crowd_rank rank);
void crowd_leave(struct crowd *crowd, struct crowd_member *member);
unsigned crowd_size(const struct crowd *crowd);
