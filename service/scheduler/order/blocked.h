/* The cache of "cannot be placed": where a lane sleeps, and what wakes it. Waking too many is only slow; waking too few
 * would leave a task waiting that fits. */
#pragma once

#include "service/scheduler/order/classify.h"

void sleep_init(struct scheduler *scheduler);
void sleep_release(struct scheduler *scheduler);

void sleep_for_room(struct scheduler *scheduler, struct lane *lane);
void sleep_for_limit(struct lane *lane, struct branch *limited);
/* Waiting reservations or barred nodes are in the way. The lane gets one try at backfill, and wakes whenever anything
 * eases. */
void sleep_hopefully(struct scheduler *scheduler, struct lane *lane);
/* The hopeful lane with the shortest time limit that has not had its try, or NULL. */
struct lane *sleep_next_to_backfill(const struct scheduler *scheduler);
void sleep_end_backfill(struct scheduler *scheduler, struct lane *lane);

static inline bool sleep_holds(const struct lane *lane)
{
    return list_is_linked(&lane->asleep);
}

void sleep_wake(struct scheduler *scheduler, struct lane *lane);
/* For a lane that is closing, and for one whose first job has changed. */
void sleep_forget(struct scheduler *scheduler, struct lane *lane);
void sleep_reposition(struct scheduler *scheduler, struct lane *lane);

/* The account, and so each queue above it, holds less or runs fewer jobs. */
void sleep_wake_above(struct scheduler *scheduler, const struct account *account);
void sleep_wake_all_limited(struct scheduler *scheduler);
void sleep_wake_hopefuls(struct scheduler *scheduler);
/* Wakes the shapes that fit on a node that has gained room or changed. */
void sleep_wake_for_gains(struct scheduler *scheduler);
