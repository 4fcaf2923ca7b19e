/* Private to the scheduler: what its parts share. All of it is derived from the model. */
#pragma once

#include "service/scheduler/cluster/node_table.h"
#include "service/scheduler/order/order.h"
#include "service/scheduler/scheduler.h"

struct scheduler {
    struct model *model;
    struct model_observer observer;
    struct search_workers workers;
    uint64_t work; /* done so far, in steps of about 10 ns; it stands in for the clock that the scheduler lacks */

    struct node_table nodes;
    struct scorer *scorer;
    uint64_t histogram_version, bounds_version;
    struct resources capacity;  /* as of `bounds_version`: every cached share is of this one total */
    resource_set kinds_present; /* those of which the cluster has any */
    bool shares_stale;
    bool has_led; /* from its first round on only rounds read the request histogram, so that no question moves a later
                     placement */
    GPtrArray *set_aside; /* scratch of order_next() */

    GHashTable *classes;
    struct list all_classes;
    struct heap reviews;             /* of jobs, by when the passing of time next changes their lane */
    struct list blocked_caches;      /* the shapes with lanes that wait for room */
    struct list backfill_candidates; /* the lanes that waiting reservations or barred nodes keep out */
    struct heap backfill;            /* those of them that have not been tried since */
    uint64_t spread_epoch;           /* the fleet's, when the lanes with a `limit` last looked */

    GHashTable *holders; /* job to waiter */
    struct list all_holders;
    uint64_t outlook_version; /* rises with whatever may move a reservation's start */

    bool changed;      /* since the last round */
    bool cycle_wanted; /* something has changed since the last cycle of upkeep, eviction and reserving began */
    uint64_t cycle_work;
    int64_t cycle_allowed_at_ms;
    int64_t next_cycle_ms; /* when time alone calls for one */
    enum { CYCLE_IDLE, CYCLE_EVICTING, CYCLE_OVERDUE, CYCLE_RESERVING } cycle;
};

/* Brings up to date all that searches read, without deciding anything. */
void scheduler_prepare(struct scheduler *scheduler);

static inline unsigned cluster_worker_count(const struct scheduler *scheduler)
{
    return scheduler->workers.run ? MAX(scheduler->workers.count, 1) : 1;
}

static inline void cluster_run_in_parts(const struct scheduler *scheduler, void (*work)(void *argument, unsigned part),
                                        void *argument, unsigned parts)
{
    if (parts > 1)
        scheduler->workers.run(scheduler->workers.context, work, argument, parts);
    else
        work(argument, 0);
}
