/* Where the next task or gang of a job with `same` or `near` should go now. The node search is then confined to those
 * nodes, and chooses among them as it does for any job.
 *
 * It surveys the nodes that have room, and chooses domains among them (nearest.h). The nodes that the job avoids least
 * go first (avoidance.h), so a retry would rather be far than fail again. */
#pragma once

#include "service/scheduler/feasibility/domains.h"
#include "service/scheduler/reservation/view.h"

/* The nodes with room for the job now, within the spread's confinement. */
struct domain *topology_search_survey(struct cluster *cluster, const struct reservation_view *view,
                                      struct spread *spread);
/* The best of them, or NULL if they will not do. */
struct domain *topology_search_choose(struct cluster *cluster, const struct reservation_view *view,
                                      struct spread *spread);
