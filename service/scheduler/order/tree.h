/* The data of the order: a tree that mirrors the queues. Its inner nodes are groups (a queue, or one user in a leaf
 * queue), and below those are job classes. order.h keeps it sorted and walks it. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/cluster/vacancies.h"
#include "service/scheduler/order/share.h"
#include "service/scheduler/order/sieve.h"

/* What a walk looks for: a job to place, one to evict for, or one to reserve for. */
enum order_pass { PASS_PLACE, PASS_PREEMPT, PASS_RESERVE, PASS_COUNT };

/* It knows its pass, so that a comparison can find the entry around it. */
struct order_link {
    struct sieve_link link;
    uint8_t pass;
    bool is_of_guarantee; /* it is an `in_below_guarantee` */
    bool is_leaving;      /* the walk takes it out when it ends */
};

/* A child's place in its parent's order. It is the first member of both a group and a job class. */
struct order_entry {
    struct order_group *parent;
    bool is_class;
    /* Exact, except for a queue with children. Its shares depend on its next task, so the cached ones count only what
     * all of its waiting tasks ask for, and are a lower bound. */
    struct share_key key;
    struct order_link links[PASS_COUNT];
};

/* What the limits of a group hold back from one kind of search (blocked.h). */
struct limit_wait {
    struct list refused;  /* classes */
    bool has_passed_over; /* a class that was not even tried, since the limits last eased */
    struct list in_eased;
};

/* How far one user's jobs have followed their latest predictions (reservation/repredict.h). */
struct reprediction {
    struct reprediction_pass {
        uint32_t left; /* jobs to look at */
        int64_t paid;  /* looks; below 0 after a costly one */
    } waiting, running;
    uint32_t next_waiting; /* an index into the group's `by_age` */
    uint32_t running_count;
    struct list running_jobs; /* of run_prediction, the next to look at first */
    struct list link;         /* in the order's, while looks are paid for */
};

/* A queue, or one user in a leaf. */
struct order_group {
    struct order_entry entry;
    struct queue *queue;
    struct account *account; /* NULL for a queue */
    struct sieve active[PASS_COUNT];

    /* The child queues that may have a covered task. One that has none leaves until something changes that. */
    struct sieve below_guarantee[PASS_COUNT];
    struct order_link in_below_guarantee[PASS_COUNT];
    struct list in_uncovered;
    double ratio; /* guarantee_ratio(), the key in the parent's `below_guarantee` */

    struct heap by_age; /* a user's waiting jobs, or the child groups that have some */
    struct heap_link in_age;
    uint32_t class_count, classes_asking[RESOURCE_KINDS_MAX]; /* in the subtree */
    resource_set measured;                                    /* the kinds that the key counts */

    struct limit_wait waits[SEARCH_KINDS];
    struct sieve backfill; /* see backfill_order.h */
    struct list in_backfill_groups;
    GPtrArray *holders_within; /* of a queue: the reservation_holders in its subtree, oldest first */

    struct list classes; /* of a leaf */
    struct resources fair_share;

    /* Of a user or a leaf: jobs that ask for these kinds do not reserve, in the reserving of that number. */
    struct passed_over {
        uint64_t number;
        resource_set kinds[2]; /* by tier */
    } passed_over;

    enum user_activity { USER_NOT_NOTED, USER_IDLE, USER_ACTIVE } activity; /* as soft_limit.h last noted it */
    struct reprediction reprediction;                                       /* of a user */

    /* Of a leaf. */
    struct class_settings {
        enum queue_policy policy;
        enum share_between share_between;
        int64_t preempt_after_ms, reserve_after_ms;
    } settings;                /* the settings by which its jobs were put in classes */
    uint64_t settings_version; /* the order's, when they last changed */
    double active_weight;      /* of its users that have tasks; see soft_limit.h */
    uint64_t active_weight_version;
    bool overdue_went_last;        /* its last waiting reservation was for an overdue job */
    int64_t overdue_paid_until_ms; /* see reservation/overdue.h */
};

/* Whether its limits have eased, after a search had passed over some class for them. */
static inline bool order_group_has_eased(const struct order_group *group, enum search_kind search)
{
    return list_is_linked(&group->waits[search].in_eased);
}
