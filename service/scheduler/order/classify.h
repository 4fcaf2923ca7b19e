/* Lanes: waiting jobs grouped so that one verdict holds for all. Only a lane's first job is ever examined.
 *
 * A lane that cannot be placed sleeps on what stopped it (a shape, or a limit of a queue or user) and wakes only when
 * that has changed. A job whose verdict is its own (it holds a reservation, has tasks that count against a `limit`, or
 * is avoiding a node) has a lane to itself. */
#pragma once

#include "service/scheduler/order/order.h"

void classify_init(struct order *order);
void classify_release(struct order *order);

/* Puts the job in the lane where it now belongs, or in none. */
void classify_job(struct order *order, struct job *job);
/* Does so again for the jobs of each leaf of the subtree whose settings call for it. */
void classify_follow_settings(struct order *order, struct queue *queue);
/* Takes every job of the leaf out of its lane. */
void classify_remove_leaf(struct order *order, const struct queue *leaf);
void classify_renew_keys(struct order *order);

int64_t classify_next_review_ms(const struct order *order);
/* Seats the job whose review is first due. */
void classify_review_next(struct order *order);
