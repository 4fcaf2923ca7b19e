/* Waiting reservations, which keep small tasks from starving a large one. */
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
