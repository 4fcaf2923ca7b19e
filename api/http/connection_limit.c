#include "api/http/connection_limit.h"

void connection_limit_init(struct connection_limit *limit, unsigned room)
{
    *limit = (struct connection_limit){.room = room};
    for (int peer = 0; peer < PEER_KINDS; peer++)
        list_init(&limit->slots[peer]);
}

static unsigned count_all(const struct connection_limit *limit)
{
    return limit->counts[PEER_STRANGER] + limit->counts[PEER_CLIENT] + limit->counts[PEER_NODE];
}

static void add(struct connection_limit *limit, struct connection_slot *slot, enum peer_kind peer)
{
    slot->peer = peer;
    limit->counts[peer]++;
    list_append(&limit->slots[peer], &slot->link);
}

struct connection_slot *connection_limit_add(struct connection_limit *limit, struct connection_slot *slot)
{
    enum peer_kind most = limit->counts[PEER_CLIENT] > limit->counts[PEER_STRANGER] ? PEER_CLIENT : PEER_STRANGER;
    struct connection_slot *displaced = NULL;
    if (count_all(limit) >= limit->room && limit->counts[most] > 0) {
        displaced = CONTAINER_OF(limit->slots[most].next, struct connection_slot, link);
        connection_limit_remove(limit, displaced);
    }
    add(limit, slot, PEER_STRANGER);
    return displaced;
}

void connection_limit_touch(struct connection_limit *limit, struct connection_slot *slot, enum peer_kind peer)
{
    if (!list_is_linked(&slot->link))
        return;
    connection_limit_remove(limit, slot);
    add(limit, slot, peer);
}

void connection_limit_remove(struct connection_limit *limit, struct connection_slot *slot)
{
    if (!list_is_linked(&slot->link))
        return;
    limit->counts[slot->peer]--;
    list_remove(&slot->link);
}
