/* Placement takes one task or gang at a time, since each changes the shares that decide who is next. It walks the
 * order for the first job that is within its limits and has room that nobody has reserved, and blocks each class
 * that it passes on whatever stopped it. Only when there is no such job does it backfill reserved room, shortest
 * expected run first. */
#pragma once

#include "service/scheduler/order/order.h"

/* Each places one task or gang, or spends about a millisecond on finding it and goes on at the next call. False when
 * there is none. */
bool place_next(struct order *order);
bool place_backfill(struct order *order);

/* Keeps the spread of the attempt's job up to date; `tasks` is 1 or -1. */
void place_count_attempt(const struct attempt *attempt, int tasks);
