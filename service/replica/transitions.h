/* Every change of a replica's role.
 *
 *              LOADED              LEASE_FREE            CLAIM_WON
 *     LOADING -------> FOLLOWING ------------> CLAIMING ----------> LEADING
 *                       ^     ^   CLAIM_LOST      |                    |
 *                       |     +-------------------+       RESIGNED     |
 *                       +----------------------------------------------+
 *
 * There is no vote. A follower that finds the lease free commits an empty entry under a new leadership id. Only one
 * such claim can succeed, because each names the head that it expects, and the winner's entry fences the old leader.
 *
 * On DIVERGED, any role but CLAIMING drops its memory and goes back to LOADING. That is the one remedy for a fenced
 * leader, a follower that fell behind the log, and a Redis that lost writes. */
#pragma once

#include "service/replica/parts.h"

void transition_apply(struct replica *replica, enum role_event event);
/* Does nothing if there is no model. */
void transition_drop_memory(struct replica *replica);
