/* What the reservations on a node leave to others, now or by backfill. */
#pragma once

#include "service/scheduler/reservation/view.h"

/* Whether a task of the job, which fits in what is free, may have it; and if so on which devices. */
bool room_left_admits(struct scheduler *scheduler, const struct reservation_view *view, const struct node *node,
                      uint64_t *gpus);
