/* What reservations leave to others, on a node and under a limit: backfill.
 *
 * Reserved room stands idle until all of it is free. If the holder has a start (holder.h), another task may use the
 * room meanwhile, provided that it cannot delay that start: either it will have ended by then, or enough will be free
 * then even while it runs. Its prediction tells when it ends, unless the holder is overdue. Without a start, and for
 * ACCESS_PLAIN, reserved room simply counts as used. */
#pragma once

#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/view.h"

/* Whether a task of the job, which fits in what is free, may have it; and if so on which devices. */
bool room_left_admits(struct cluster *cluster, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus);

/* The first limit that stops the job's next task or gang, once the reservations in its way are counted as used. */
struct obstacle room_left_check_limits(struct cluster *cluster, const struct reservation_view *view);

/* The node's room, and the usage under a limit, at the holder's start. */
struct node_room room_left_at_start(struct cluster *cluster, struct reservation_holder *holder, struct node_room room,
                                    const struct node *node);
void room_left_release_by_start(struct cluster *cluster, struct reservation_holder *holder, const struct limit *limit,
                                struct resources *usage);
