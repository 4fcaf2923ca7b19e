/* The cluster as every search sees it: the model, its nodes laid out for scanning, the scorer, and the jobs that
 * hold reservations. It says nothing of who goes next, so a search for a node or for victims can serve any job, even
 * the imaginary one of a dry run.
 *
 * The scheduler reads no clock, so that the same history always gives the same decisions. Instead each loop adds an
 * estimate of its cost to `work`, and rounds are bounded and paced by that. */
#pragma once

#include "service/scheduler/cluster/score.h"
#include "service/scheduler/cluster/vacancies.h"
#include "service/scheduler/cluster/workers.h"

struct cluster {
    struct model *model;
    struct search_workers workers;
    uint64_t work; /* done so far, in steps of about 10 ns */

    struct node_table nodes;
    struct vacancies vacancies[SEARCH_KINDS];
    struct scorer *scorer;
    uint64_t histogram_version; /* as scorer_refresh() last returned it */

    GHashTable *holders;        /* each job with a waiting reservation, to its reservation_holder */
    struct list all_holders;    /* the same, oldest reservation first */
    struct list stale_holders;  /* those whose start has to be worked out again */
    struct list moved_holders;  /* those whose start has changed since backfill last looked */
    struct heap holder_reviews; /* by when time alone makes their start stale */
    uint64_t starts_version;    /* the model's `bounds_version`, when all starts were last made stale */
    uint64_t outlook_version;   /* rises with any change to the nodes, their attempts and reservations, or the queues */
    bool shares_stale;          /* demand or capacity may have changed since fair shares were worked out */
};

/* The workers are copied, and may be NULL. */
void cluster_init(struct cluster *cluster, struct model *model, const struct search_workers *workers);
void cluster_release(struct cluster *cluster);

static inline unsigned cluster_worker_count(const struct cluster *cluster)
{
    return cluster->workers.run ? MAX(cluster->workers.count, 1) : 1;
}

static inline void cluster_run_in_parts(const struct cluster *cluster, void (*work)(void *argument, unsigned part),
                                        void *argument, unsigned parts)
{
    if (parts > 1 && cluster_worker_count(cluster) > 1)
        cluster->workers.run(cluster->workers.context, work, argument, parts);
    else
        for (unsigned part = 0; part < parts; part++)
            work(argument, part);
}
