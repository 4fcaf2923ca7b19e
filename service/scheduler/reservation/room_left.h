/* What the reservations on a node leave to others, now or by backfill. */
#pragma once

#include "service/scheduler/limits/limits.h"
#include "service/scheduler/reservation/view.h"

/* Whether a task of the job, which fits in what is free, may have it; and if so on which devices. */
bool room_left_admits(struct cluster *cluster, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus);

/* The first limit that stops the job's next task or gang, once the reservations in its way are counted as used. */
struct obstacle room_left_check_limits(struct cluster *cluster, const struct reservation_view *view);
