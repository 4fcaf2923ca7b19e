/* What the nodes and the limits offer to a search, as skylines (skyline.h). These are room_left.h's rules turned
 * around: not whether one task may have the room, but a bound of all the tasks that may.
 *
 * To plain placement a node offers what is free, less what is reserved. To backfill each reservation with a start
 * gives a choice instead: to end by then, or to fit in what will be spare then. To a job with a reservation of its own
 * a node offers all that is free, since which of the others count against it depends on the job. */
#pragma once

#include "service/scheduler/order/order.h"

/* What is on offer now. Surveys every node if that is due. */
void offers_gather(struct cluster *cluster, enum search_kind search, struct offers *offers);
/* A search has spent this much on a job that the offers seemed to hold. Returns whether a survey is now due. */
bool offers_count_waste(struct cluster *cluster, enum search_kind search, uint64_t work);
/* A search has found that nothing fits, so the gains are news no longer. */
void offers_settle(struct cluster *cluster, enum search_kind search, const struct offers *offers);

/* What the group's own limits leave to backfill. */
void offers_under_limits(struct cluster *cluster, const struct order_group *group, struct skyline *ceilings);
