#include "api/http/connection_limit.h"

void crowd_init(struct crowd *crowd, unsigned room)
{
    *crowd = (struct crowd){.room = room};
    for (int rank = 0; rank < CROWD_RANKS; rank++)
        list_init(&crowd->members[rank]);
}

unsigned crowd_size(const struct crowd *crowd)
{
    return crowd->counts[CROWD_STRANGER] + crowd->counts[CROWD_CLIENT] + crowd->counts[CROWD_NODE];
}

static void add(struct crowd *crowd, struct crowd_member *member, enum crowd_rank rank)
{
    member->rank = rank;
    crowd->counts[rank]++;
    list_append(&crowd->members[rank], &member->link);
}

struct crowd_member *crowd_join(struct crowd *crowd, struct crowd_member *member)
{
    enum crowd_rank most = crowd->counts[CROWD_CLIENT] > crowd->counts[CROWD_STRANGER] ? CROWD_CLIENT : CROWD_STRANGER;
    struct crowd_member *displaced = NULL;
    if (crowd_size(crowd) >= crowd->room && crowd->counts[most] > 0) {
        displaced = CONTAINER_OF(crowd->members[most].next, struct crowd_member, link);
        crowd_leave(crowd, displaced);
    }
    add(crowd, member, CROWD_STRANGER);
    return displaced;
}

void crowd_promote(struct crowd *crowd, struct crowd_member *member, enum crowd_rank rank)
{
    if (!list_is_linked(&member->link))
        return;
    crowd_leave(crowd, member);
    add(crowd, member, rank);
}

void crowd_leave(struct crowd *crowd, struct crowd_member *member)
{
    if (!list_is_linked(&member->link))
        return;
    crowd->counts[member->rank]--;
    list_remove(&member->link);
}
