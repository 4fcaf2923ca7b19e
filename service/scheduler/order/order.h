/* Who goes next: a tree of heaps that mirrors the queues, with users below the leaves and lanes of jobs below those.
 *
 * The tree is walked for three purposes, each with its own heaps. A heap holds only children with a lane that is awake
 * for its purpose, so blocked work costs a walk nothing. Keys are cached, and a placement renews those of one path. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/share.h"

struct scheduler;

enum pass { PASS_PLACE, PASS_PREEMPT, PASS_RESERVE, PASS_COUNT };

struct rank_link {
    struct heap_link link;
    uint32_t pass;
};

/* A child's standing in its parent's order: the first member of a branch and of a lane. */
struct rank {
    struct branch *parent;
    bool is_lane;
    /* Exact, except for a queue with children. Its shares depend on its next task, so the cached ones count only what
     * all of its waiting tasks ask for, and are a lower bound. */
    struct share_key key;
    struct rank_link links[PASS_COUNT];
};

/* A queue, or one user in a leaf. */
struct branch {
    struct rank rank;
    struct queue *queue;
    struct account *account; /* NULL for a queue */
    struct heap awake[PASS_COUNT];

    /* The child queues that may have a covered task. One that has none leaves until something changes that. */
    struct heap needy[PASS_COUNT];
    struct rank_link in_needy[PASS_COUNT];
    double ratio;

    struct heap by_age; /* a user's waiting jobs, or the child branches that have some */
    struct heap_link in_age;
    uint32_t lane_count, lanes_asking[RESOURCE_KINDS_MAX]; /* in the subtree */
    resource_set measured;                                 /* the kinds that the key counts */

    struct list blocked; /* the lanes that wait for a limit of this branch */
    struct list lanes;   /* of a leaf */
    struct resources fair_share;

    bool is_active; /* of a user: with live or ready tasks */

    /* Of a leaf. */
    struct seating {
        enum queue_policy policy;
        enum share_between share_between;
        int64_t preempt_after_ms, reserve_after_ms;
    } seating; /* the settings by which its jobs were put in lanes */
    double active_weight;
    uint64_t active_weight_version;
    uint32_t waiters;
    bool overdue_went_last; /* its last waiting reservation was for an overdue job */
};

struct branch *order_add_queue(struct queue *queue);
/* The account's branch, which is made when first needed. */
struct branch *order_branch_of(struct account *account);
/* It must have no children left. */
void order_remove(struct branch *branch);

/* Counts a job, or a lane, in or out. order_renew() must follow. */
void order_count_job(struct job *job, bool waits);
void order_count_lane(const struct account *account, const struct request *request, int lanes);
/* After a change to the usage or the waiting jobs of one user, renews the keys from there to the root. */
void order_renew(struct scheduler *scheduler, const struct account *account);
/* After the cluster's size or any setting has changed, renews the keys of all branches. */
void order_renew_all(struct scheduler *scheduler);
/* After usage has fallen: the queues above the account may cover tasks again. */
void order_reconsider_guarantees(const struct account *account);

/* Moves the rank to where its new key puts it. */
void order_reposition(struct rank *rank);
void order_wake(struct rank *lane, enum pass pass);
void order_sleep(struct rank *rank, enum pass pass);

enum probe_result {
    PROBE_YES,
    PROBE_NO,      /* the lane goes to sleep for this pass */
    PROBE_NOT_YET, /* it is passed over, and stays awake */
};

struct lane;
/* Must not change the tree. */
typedef enum probe_result order_probe(struct scheduler *scheduler, struct lane *lane, void *context);

/* The first lane in the order whose first job the probe accepts, or NULL. */
struct lane *order_next(struct scheduler *scheduler, enum pass pass, order_probe *probe, void *context);
