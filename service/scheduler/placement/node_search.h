/* The node search finds room for a job's next task or gang: on the nodes that it has reserved, else on the
 * unreserved node with the best score, else beside the reservations of others. A node that the job avoids less goes
 * before all that (avoidance.h). All of it is within the domains that `same` and `near` choose (topology_search.h).
 * Limits are the caller's to check. */
#pragma once

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/placement/plan.h"
#include "service/scheduler/reservation/view.h"

/* `cache` is a private one if the job has `same` or `near`, or a `limit` and any task, live or planned. With
 * `placement` NULL it only says whether there is room. */
bool node_search_task(struct cluster *cluster, const struct reservation_view *view, struct candidate_cache *cache,
                      struct placement *placement);
/* Adds the next task or the whole gang to the plan, or nothing. Counts what it adds into the cache's spread. */
bool node_search_step(struct plan *plan, const struct reservation_view *view, struct job *job,
                      struct candidate_cache *cache);
