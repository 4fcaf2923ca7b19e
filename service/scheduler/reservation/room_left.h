/* What reservations leave to others, on a node and under a limit: backfill.
 *
 * Reserved room stands idle until all of it is free. If the holder has a start (holder.h), another task may use the
 * room meanwhile, provided that it cannot delay that start: either its time limit ends it by then, or enough will be
 * free then even while it runs. Without a start, and for ACCESS_PLAIN, reserved room simply counts as used. */
#pragma once

#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/limits/limits.h"
#include "service/scheduler/reservation/view.h"

/* Whether a task of the job, which fits in what is free, may have it; and if so on which devices. */
bool room_left_admits(struct cluster *cluster, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus);

/* The first limit that stops the job's next task or gang, once the reservations in its way are counted as used. */
struct obstacle room_left_check_limits(struct cluster *cluster, const struct reservation_view *view);

/* The node's room, and the usage under a limit, once the attempts have ended that are sure to by then. */
struct node_room room_left_at(struct node_room room, const struct node *node, int64_t at_ms);
void room_left_release_by(struct cluster *cluster, const struct limit *limit, int64_t at_ms, struct resources *usage);
