/* Who goes next: a tree of heaps that mirrors the queues, with users below the leaves and lanes of jobs below those.
 *
 * The tree is walked for three purposes, each with its own heaps. A heap holds only children with a lane that is awake
 * for its purpose, so blocked work costs a walk nothing. Keys are cached, and a placement renews those of one path. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/share.h"

struct scheduler;

enum order_pass { PASS_PLACE, PASS_PREEMPT, PASS_RESERVE, PASS_COUNT };

struct order_link {
    struct heap_link link;
    uint32_t pass;
};

/* A child's standing in its parent's order: the first member of a branch and of a lane. */
struct order_entry {
    struct order_group *parent;
    bool is_class;
    /* Exact, except for a queue with children. Its shares depend on its next task, so the cached ones count only what
     * all of its waiting tasks ask for, and are a lower bound. */
    struct share_key key;
    struct order_link links[PASS_COUNT];
};

/* A queue, or one user in a leaf. */
struct order_group {
    struct order_entry entry;
    struct queue *queue;
    struct account *account; /* NULL for a queue */
    struct heap active[PASS_COUNT];

    /* The child queues that may have a covered task. One that has none leaves until something changes that. */
    struct heap below_guarantee[PASS_COUNT];
    struct order_link in_below_guarantee[PASS_COUNT];
    double ratio;

    struct heap by_age; /* a user's waiting jobs, or the child branches that have some */
    struct heap_link in_age;
    uint32_t class_count, classes_asking[RESOURCE_KINDS_MAX]; /* in the subtree */
    resource_set measured;                                    /* the kinds that the key counts */

    struct list blocked; /* the lanes that wait for a limit of this branch */
    struct list classes; /* of a leaf */
    struct resources fair_share;

    bool has_tasks; /* of a user: with live or ready tasks */

    /* Of a leaf. */
    struct class_settings {
        enum queue_policy policy;
        enum share_between share_between;
        int64_t preempt_after_ms, reserve_after_ms;
    } settings; /* the settings by which its jobs were put in lanes */
    double active_weight;
    uint64_t active_weight_version;
    uint32_t holders;
    bool overdue_went_last; /* its last waiting reservation was for an overdue job */
};

struct order_group *order_add_queue(struct queue *queue);
/* The account's branch, which is made when first needed. */
struct order_group *order_group_of(struct account *account);
/* It must have no children left. */
void order_remove(struct order_group *group);

/* Counts a job, or a lane, in or out. order_renew() must follow. */
void order_count_job(struct job *job, bool waits);
void order_count_class(const struct account *account, const struct request *request, int classes);
/* After a change to the usage or the waiting jobs of one user, renews the keys from there to the root. */
void order_renew(struct scheduler *scheduler, const struct account *account);
/* After the cluster's size or any setting has changed, renews the keys of all branches. */
void order_renew_all(struct scheduler *scheduler);
/* After usage has fallen: the queues above the account may cover tasks again. */
void order_reconsider_guarantees(const struct account *account);

/* Moves the rank to where its new key puts it. */
void order_reposition(struct order_entry *entry);
void order_activate(struct order_entry *job_class, enum order_pass pass);
void order_deactivate(struct order_entry *entry, enum order_pass pass);

enum probe_result {
    PROBE_YES,
    PROBE_NO,      /* the lane goes to sleep for this pass */
    PROBE_NOT_YET, /* it is passed over, and stays awake */
};

struct job_class;
/* Must not change the tree. */
typedef enum probe_result order_probe(struct scheduler *scheduler, struct job_class *job_class, void *context);

/* The first lane in the order whose first job the probe accepts, or NULL. */
struct job_class *order_next(struct scheduler *scheduler, enum order_pass pass, order_probe *probe, void *context);
