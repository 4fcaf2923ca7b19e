/* The cache of "cannot be placed": where a lane sleeps, and what wakes it. Waking too many is only slow; waking too few
 * would leave a task waiting that fits. */
#pragma once

#include "service/scheduler/order/order.h"

void blocked_init(struct order *order);
void blocked_release(struct order *order);

void blocked_on_room(struct order *order, struct job_class *job_class);
void blocked_on_limit(struct job_class *job_class, struct order_group *limited);
/* Waiting reservations or barred nodes are in the way. The lane gets one try at backfill, and wakes whenever anything
 * eases. */
void blocked_on_reservations(struct order *order, struct job_class *job_class);
/* The hopeful lane with the shortest time limit that has not had its try, or NULL. */
struct job_class *blocked_next_to_backfill(const struct order *order);
void blocked_end_backfill(struct order *order, struct job_class *job_class);

static inline bool blocked_holds(const struct job_class *job_class)
{
    return list_is_linked(&job_class->in_blocked);
}

void blocked_wake(struct order *order, struct job_class *job_class);
/* For a lane that is closing, and for one whose first job has changed. */
void blocked_forget(struct order *order, struct job_class *job_class);
void blocked_reposition(struct order *order, struct job_class *job_class);

/* The account, and so each queue above it, holds less or runs fewer jobs. */
void blocked_wake_above(struct order *order, const struct account *account);
void blocked_wake_all_limited(struct order *order);
void blocked_wake_backfill_candidates(struct order *order);
/* Wakes the shapes that fit on a node that has gained room or changed. */
void blocked_wake_for_gains(struct order *order);
