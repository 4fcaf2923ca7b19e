/* Who goes next. A walk starts at the root, and at each level tries first the queues that are below their guarantee,
 * and then all children by their shares (share.h). It ends at the first job class that the caller's probe accepts,
 * so a job that fits nowhere holds up nobody.
 *
 * Each group keeps its children in heaps, one for each pass. A heap holds only the children with a class that is
 * active for that pass, and a class that the probe refuses is deactivated, so blocked work costs later walks
 * nothing. Keys are cached, and a placement renews only those on the path from its user to the root. */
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
    /* Until jobs have followed a change of settings, those with a counter below this one have yet to. */
    uint64_t unsettled_below, settings_version, settled_version;

    /* Kept by blocked.h. */
    struct list blocked_caches;      /* the candidate caches with classes that wait for room */
    struct list backfill_candidates; /* the classes that waiting reservations or barred nodes keep out */
    struct heap backfill;            /* those of them that have not been tried since */
    uint64_t spread_epoch;           /* the node table's, when the classes with a `limit` were last counted */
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
/* After the cluster's size or any setting has changed, renews the keys of all groups. */
void order_renew_all(struct order *order);
/* After usage has fallen: the queues above the account may cover tasks again. */
void order_reconsider_guarantees(const struct account *account);

/* Moves the entry to where its new key puts it. */
void order_reposition(struct order_entry *entry);
/* Only what is active for a pass is seen by its walks. Activating a class activates the groups above it. */
void order_activate(struct order_entry *job_class, enum order_pass pass);
void order_deactivate(struct order_entry *entry, enum order_pass pass);

enum probe_result {
    PROBE_YES,
    PROBE_NO,      /* the class is deactivated for this pass */
    PROBE_NOT_YET, /* it is passed over, and stays active */
};

/* Must not change the tree. */
typedef enum probe_result order_probe(struct order *order, struct job_class *job_class, void *context);

/* The first class in the order whose first job the probe accepts, or NULL. */
struct job_class *order_next(struct order *order, enum order_pass pass, order_probe *probe, void *context);
