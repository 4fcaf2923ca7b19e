/* A job's spread and domains on this cluster.
 *
 * `same` binds a job to the value on which it has tasks. While it has none, it is still bound to where it has evicted
 * for itself, or else to where a task last succeeded, for as long as a node there could take the next. A gang starts
 * whole, so each start is free. */
#pragma once

#include "service/scheduler/cluster/cluster.h"
#include "service/scheduler/feasibility/domains.h"

/* Like spread_create(), and bound as above. That can change with any node, so a spread that is made while the job has
 * no live task must not be kept. */
struct spread *topology_spread(struct cluster *cluster, const struct job *job);

/* Whether the job may be bound although it has no live task and no reservation. */
static inline bool topology_binds_by_success(const struct job *job)
{
    return job->request->has_same && job->run && job->run->last_success && !job->settings.gang;
}

/* Like node_table_match(), within the spread's confinement. The spread may be NULL. */
const uint64_t *topology_match(struct cluster *cluster, const struct job *job, const struct spread *spread);

/* Confines the spread to the values that `same` binds the job to, and if asked to those that `near` has tasks on.
 * Returns what spread_confine() does. */
bool topology_confine_to_own(struct cluster *cluster, const struct job *job, struct spread *spread, bool also_near);

/* How many tasks a search can put on a node that the rules admit. */
typedef int64_t site_measure(void *context, const struct node *node);
/* The available nodes that the rules and the spread admit, with their room; with `only_fitting`, of those that have a
 * task's worth free. */
struct domain *topology_survey(struct cluster *cluster, const struct job *job, struct spread *spread, bool only_fitting,
                               site_measure *measure, void *context);
/* The domains that `same` allows and that would hold the job's next task or gang if they were empty. */
GPtrArray *topology_hosts(struct cluster *cluster, const struct job *job, struct spread *spread);

/* Whether the available nodes would hold the next task or gang if they were empty. */
bool topology_could_host(struct cluster *cluster, const struct job *job);

/* Counts the work of splitting so many sites at each level. */
void topology_count_work(struct cluster *cluster, const struct domain *whole, const struct levels *levels);
