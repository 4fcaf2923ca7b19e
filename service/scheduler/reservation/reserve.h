/* Waiting reservations. On a busy cluster small tasks take each bit of room as it comes free, so a large one would
 * never start. Therefore one job in each leaf, once it has waited long enough, reserves room for its next task or
 * gang on the nodes that will have it soonest. Others may use that room only by backfill (room_left.h).
 *
 * The job is usually the first in the order. So that a job of low priority cannot starve either, every second
 * reservation of a leaf goes to an overdue job, if there is one: a job that has had no placement for 12 hours. */
#pragma once

#include "service/scheduler/order/order.h"
#include "service/scheduler/reservation/holder.h"

/* Gives an overdue job its reservation, if one is due. Says whether other jobs may reserve in this cycle. */
enum overdue_result { OVERDUE_NONE, OVERDUE_RESERVED, OVERDUE_KEPT_OUT };
enum overdue_result reserve_overdue(struct order *order, int64_t *next_overdue_ms);

/* Makes a reservation for the first job in the order that should have one, or passes it over if its own tasks fill a
 * limit. False if there is none. */
bool reserve_next(struct order *order);

/* Whether the reservation still fits, on its nodes and under every limit, beside services and older reservations. */
bool reserve_still_fits(struct cluster *cluster, const struct reservation_holder *holder);
