/* Who goes next: a tree of heaps that mirrors the queues, with users below the leaves and lanes of jobs below those.
 *
 * The tree is walked for three purposes, each with its own heaps. A heap holds only children with a lane that is awake
 * for its purpose, so blocked work costs a walk nothing. Keys are cached, and a placement renews those of one path. */
#pragma once

#include "service/model/job/job.h"
#include "service/scheduler/order/job_class.h"

struct order {
    struct cluster *cluster;
    uint64_t bounds_version;    /* the model's, when every key was last renewed */
    struct resources capacity;  /* as of then: every cached share is of this one total */
    resource_set kinds_present; /* those of which the cluster has any */
    GPtrArray *set_aside;       /* scratch of order_next() */

    /* Kept by classify.h. */
    GHashTable *classes; /* by key */
    struct list all_classes;
    struct heap reviews; /* of jobs, by when the passing of time next changes their class */

    /* Kept by blocked.h. */
    struct list blocked_caches;      /* the candidate caches with classes that wait for room */
    struct list backfill_candidates; /* the classes that waiting reservations or barred nodes keep out */
    struct heap backfill;            /* those of them that have not been tried since */
    uint64_t spread_epoch;           /* the node table's, when the classes with a `limit` were last counted */
};

void order_init(struct order *order, struct cluster *cluster);
void order_release(struct order *order);

struct order_group *order_add_queue(struct queue *queue);
/* The account's branch, which is made when first needed. */
struct order_group *order_group_of(struct account *account);
/* It must have no children left. */
void order_remove(struct order_group *group);

/* Counts a job, or a lane, in or out. order_renew() must follow. */
void order_count_job(struct job *job, bool waits);
void order_count_class(const struct account *account, const struct request *request, int classes);
/* After a change to the usage or the waiting jobs of one user, renews the keys from there to the root. */
void order_renew(struct order *order, const struct account *account);
/* After the cluster's size or any setting has changed, renews the keys of all branches. */
void order_renew_all(struct order *order);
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

/* Must not change the tree. */
typedef enum probe_result order_probe(struct order *order, struct job_class *job_class, void *context);

/* The first lane in the order whose first job the probe accepts, or NULL. */
struct job_class *order_next(struct order *order, enum order_pass pass, order_probe *probe, void *context);
