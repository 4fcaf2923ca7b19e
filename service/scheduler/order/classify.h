/* Lanes: waiting jobs grouped so that one verdict holds for all. Only a lane's first job is ever examined.
 *
 * A lane that cannot be placed sleeps on what stopped it (a shape, or a limit of a queue or user) and wakes only when
 * that has changed. A job whose verdict is its own (it holds a reservation, has tasks that count against a `limit`, or
 * is avoiding a node) has a lane to itself. */
#pragma once

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/order/order.h"

struct job_class_key {
    struct account *account;
    struct request *request;
    struct job *only; /* the one job that may be in it, or NULL */
    int64_t time_limit_ms;
    int32_t kill_grace_ms;
    uint32_t step;
    uint8_t tier;
    bool is_running, displaced;
    bool may_preempt, may_reserve; /* it has waited long enough */
    bool unused[3];                /* leaves no padding, so that keys compare as bytes */
};

struct job_class {
    struct order_entry entry;
    struct job_class_key key;
    struct heap jobs;
    struct candidate_cache *cache;
    struct candidate_cache *own_cache;  /* for a job with a `limit`; made when first needed */
    struct candidate_cache *user_cache; /* likewise, once some node names its user */
    uint64_t users_layout;              /* the fleet's, when that was last looked into */
    struct list in_blocked, in_leaf, in_all;
    struct heap_link in_backfill;
    struct failures failures; /* of its one job */
    uint64_t hosted_layout;   /* the fleet's, when `can_be_hosted` was found */
    bool can_be_hosted;
};

static inline struct job *job_class_first(const struct job_class *job_class)
{
    return CONTAINER_OF(heap_first(&job_class->jobs), struct job, scheduling.in_class);
}

/* By priority, then fewest live tasks where jobs share the leaf, then submission. The links are `in_lane`. */
heap_order job_class_goes_before;

void classify_init(struct scheduler *scheduler);
void classify_release(struct scheduler *scheduler);

/* Puts the job in the lane where it now belongs, or in none. */
void classify_job(struct scheduler *scheduler, struct job *job);
/* Does so again for the jobs of each leaf of the subtree whose settings call for it. */
void classify_follow_settings(struct scheduler *scheduler, struct queue *queue);
/* Takes every job of the leaf out of its lane. */
void classify_remove_leaf(struct scheduler *scheduler, const struct queue *leaf);
void classify_renew_keys(struct scheduler *scheduler);

int64_t classify_next_review_ms(const struct scheduler *scheduler);
/* Seats the job whose review is first due. */
void classify_review_next(struct scheduler *scheduler);
