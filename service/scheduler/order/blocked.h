/* Why a job class that cannot be placed costs nothing. It leaves the order, and is listed under the one thing that
 * stopped it: the lack of room for its request, a limit of some queue or user, or the reservations of others. It is
 * not looked at again until that thing changes, which wakes it: it goes back into the order, and the next walk tries
 * it.
 *
 * So every class is either active for PASS_PLACE or on exactly one of these lists. Waking too many is only slow;
 * waking too few would leave a task waiting that fits. */
#pragma once

#include "service/scheduler/order/order.h"

void blocked_init(struct order *order);
void blocked_release(struct order *order);

/* Each takes a class that the walk has just found it cannot place. */
void blocked_on_room(struct order *order, struct job_class *job_class);
void blocked_on_limit(struct job_class *job_class, struct order_group *limited);
/* Waiting reservations or barred nodes are in the way. The class gets one try at backfill, and wakes whenever anything
 * eases. */
void blocked_on_reservations(struct order *order, struct job_class *job_class);
/* The backfill candidate with the shortest time limit that has not had its try, or NULL. */
struct job_class *blocked_next_to_backfill(const struct order *order);
void blocked_end_backfill(struct order *order, struct job_class *job_class);

static inline bool blocked_holds(const struct job_class *job_class)
{
    return list_is_linked(&job_class->in_blocked);
}

void blocked_wake(struct order *order, struct job_class *job_class);
/* For a class that is closing. */
void blocked_forget(struct order *order, struct job_class *job_class);
/* For a class whose first job has changed. */
void blocked_reposition(struct order *order, struct job_class *job_class);

/* The account, and so each queue above it, holds less or runs fewer jobs. */
void blocked_wake_above(struct order *order, const struct account *account);
void blocked_wake_all_limited(struct order *order);
void blocked_wake_backfill_candidates(struct order *order);
/* Wakes each class whose request fits on a node that has gained room or changed, and every backfill candidate. It is
 * the only reader of the node table's `gains`, and empties that list. */
void blocked_wake_for_gains(struct order *order);
