/* Lanes: waiting jobs grouped so that one verdict holds for all. Only a lane's first job is ever examined.
 *
 * A lane that cannot be placed sleeps on what stopped it (a shape, or a limit of a queue or user) and wakes only when
 * that has changed. A job whose verdict is its own (it holds a reservation, has tasks that count against a `limit`, or
 * is avoiding a node) has a lane to itself. */
#pragma once

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/order/order.h"

struct lane_key {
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

struct lane {
    struct rank rank;
    struct lane_key key;
    struct heap jobs;
    struct shape *shape;
    struct shape *own_shape;  /* for a job with a `limit`; made when first needed */
    struct shape *user_shape; /* likewise, once some node names its user */
    uint64_t users_layout;    /* the fleet's, when that was last looked into */
    struct list asleep, in_leaf, in_all;
    struct heap_link in_backfill;
    struct failures failures; /* of its one job */
    uint64_t hosted_layout;   /* the fleet's, when `can_be_hosted` was found */
    bool can_be_hosted;
};

static inline struct job *lane_first(const struct lane *lane)
{
    return CONTAINER_OF(heap_first(&lane->jobs), struct job, seat.in_lane);
}

/* By priority, then fewest live tasks where jobs share the leaf, then submission. The links are `in_lane`. */
heap_order lane_job_goes_before;

void lanes_init(struct scheduler *scheduler);
void lanes_release(struct scheduler *scheduler);

/* Puts the job in the lane where it now belongs, or in none. */
void lanes_seat(struct scheduler *scheduler, struct job *job);
/* Does so again for the jobs of each leaf of the subtree whose settings call for it. */
void lanes_follow_settings(struct scheduler *scheduler, struct queue *queue);
/* Takes every job of the leaf out of its lane. */
void lanes_vacate(struct scheduler *scheduler, const struct queue *leaf);
void lanes_renew_keys(struct scheduler *scheduler);

int64_t lanes_next_review_ms(const struct scheduler *scheduler);
/* Seats the job whose review is first due. */
void lanes_review_next(struct scheduler *scheduler);
