/* Who goes next. A walk starts at the root, and at each level tries first the queues that are below their guarantee,
 * and then all children by their shares (share.h). It ends at the first job class that the caller's probe accepts,
 * so a job that fits nowhere holds up nobody.
 *
 * Each group keeps its children in sieves (sieve.h), one for each pass. Each holds only the children with a class that
 * is active for that pass, and a class that the probe refuses is deactivated, so it costs later walks nothing. Keys are
 * cached, and a placement renews only those on the path from its user to the root.
 *
 * For PASS_PLACE every class stays active. Its walk asks who is first among those that fit what is on offer, and
 * passes over the rest in whole subtrees. blocked.h says what is offered to whom. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/job_class.h"

struct search_lists {
    struct list lacking_room, barred; /* the refused classes that wait for a gain */
    struct list to_block, to_wake;    /* the refused classes whose wait is over */
    struct list eased;                /* of limit_wait */
};

struct order {
    struct cluster *cluster;
    uint64_t bounds_version;    /* the model's, when every key was last renewed */
    struct resources capacity;  /* as of then: every cached share is of this one total */
    resource_set kinds_present; /* those of which the cluster has any */
    GPtrArray *leaving;         /* scratch of a walk */
    struct list uncovered;      /* the queues that left `below_guarantee` for PASS_PLACE, having nothing that fitted */

    /* Kept by classify.h. */
    GHashTable *classes; /* by key */
    struct list all_classes;
    struct list spread_classes; /* those of a job with a class to itself and a spread (spread.h) */
    struct heap reviews;        /* of jobs, by when the passing of time next changes their class */
    /* Until jobs have followed a change of settings, those with a counter below this one have yet to. */
    uint64_t unsettled_below, settings_version, settled_version;

    /* Kept by blocked.h. */
    struct search_lists searches[SEARCH_KINDS];
    bool has_eased;                       /* since `uncovered` was last emptied */
    uint64_t spread_epoch, spread_layout; /* the node table's, when those spreads were last counted */

    struct list backfill_groups;     /* the open ones; kept by backfill_order.h */
    struct list repredictions;       /* kept by reservation/repredict.h */
    unsigned setbacks[SEARCH_KINDS]; /* kept by place.h */
};

void order_init(struct order *order, struct cluster *cluster);
void order_release(struct order *order);

struct order_group *order_add_queue(struct queue *queue);
/* The account's group, which is made when first needed. */
struct order_group *order_group_of(struct account *account);
/* It must have no children left. */
void order_remove(struct order_group *group);

/* Counts a job, or a class, in or out. order_renew() must follow. */
void order_count_job(struct job *job, bool waits);
void order_count_class(const struct account *account, const struct request *request, int classes);
/* After a change to the usage or the waiting jobs of one user, renews the keys from there to the root. */
void order_renew(struct order *order, const struct account *account);
/* After a step of past use, renews the key of the account, or else of the queue. */
void order_renew_past_use(struct order *order, const struct queue *queue, const struct account *account);
/* After the cluster's size or any setting has changed, renews the keys of all groups. */
void order_renew_all(struct order *order);
/* After usage has fallen: the queues above the account may cover tasks again. */
void order_reconsider_guarantees(const struct account *account);
/* After anything has eased: the tasks that queues cover may now fit. */
void order_reconsider_uncovered(struct order *order);

/* Moves the entry to where its new key puts it. */
void order_reposition(struct order_entry *entry);
/* What the entry needs has changed. */
void order_touch(struct order_entry *entry);
/* Only what is active for a pass is seen by its walks. Activating a class activates the groups above it. */
void order_activate(struct order_entry *job_class, enum order_pass pass);
void order_deactivate(struct order_entry *entry, enum order_pass pass);

enum probe_result {
    PROBE_YES,
    PROBE_NO,      /* the class is deactivated for this pass, unless that is PASS_PLACE */
    PROBE_NOT_YET, /* it is passed over, and stays active */
};

/* Must not change the tree. */
typedef enum probe_result order_probe(struct order *order, struct job_class *job_class, void *context);

/* The first class in the order whose first job the probe accepts, or NULL. */
struct job_class *order_next(struct order *order, enum order_pass pass, order_probe *probe, void *context);

/* What the nodes offer to one kind of search. */
struct offers {
    struct skyline gained;   /* those that have gained room */
    struct skyline anywhere; /* all of them, for the classes under a limit that has eased */
    int64_t total[AXIS_KINDS];
};

static inline bool offers_serve(const struct skyline *offers, const struct corner *need)
{
    return (need->tags & TAG_AWAKE) || skyline_serves(offers, need);
}

struct order_search {
    const struct offers *offers;
    struct allowance *allowance;
    order_probe *probe;
    /* May be NULL. Lowers `ceiling` to what the probe could accept of the user, or returns false if that is nothing. */
    bool (*narrow)(struct order *order, const struct account *account, struct corner *ceiling, void *context);
    void *context;
};

/* order_next() for PASS_PLACE, within a queue, among the classes that may fit. It also gives NULL once the allowance
 * is spent. A probe may search within a leaf in its turn. */
struct job_class *order_next_fitting(struct order *order, const struct queue *within,
                                     const struct order_search *search);
