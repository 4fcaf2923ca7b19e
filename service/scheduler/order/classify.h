/* Keeps each job that has a ready task in its class (job_class.h), and opens and closes classes as jobs come and go.
 * A job's key also changes with time alone, as when it has waited long enough to preempt, so such a job has a time
 * at which it is reviewed. A change to a leaf's settings makes a review of all its jobs due at once, and those too go a
 * few at a time. Nothing may walk the order until those are done. A review that time brings only lets its job do more,
 * so others need not wait for it. */
#pragma once

#include "service/scheduler/order/order.h"

void classify_init(struct order *order);
void classify_release(struct order *order);

/* Puts the job in the class where it now belongs, or in none. */
void classify_job(struct order *order, struct job *job);
/* Makes a review due for the jobs of each leaf of the subtree whose settings call for it. */
void classify_follow_settings(struct order *order, struct queue *queue);
/* Takes every job of the leaf out of its class. */
void classify_remove_leaf(struct order *order, const struct queue *leaf);
void classify_renew_keys(struct order *order);

/* Whether every job has followed the settings of its leaf. */
static inline bool classify_is_settled(const struct order *order)
{
    return order->unsettled_below == 0;
}

int64_t classify_next_review_ms(const struct order *order);
/* Classifies again the job whose review is first due, or a few of those whose settings have changed. */
void classify_review_next(struct order *order);
