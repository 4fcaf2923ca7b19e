/* Waiting reservations. On a busy cluster small tasks take each bit of room as it comes free, so a large one would
 * never start. Therefore one job in each leaf, once it has waited long enough, reserves room for its next task or
 * gang (choice.h). Others may use that room only by backfill (room_left.h).
 *
 * The job is the first in the order, unless one is overdue (overdue.h) or a light user has a smaller one
 * (light_users.h). As things change the reservation passes to the rival who is now due, until the holder is overdue.
 *
 * A leaf above its fair share yields to any other that waits for room within its own. That is the same question for all
 * of them, so a sweep answers it first. A second sweep activates the classes that may reserve, and walks of the order
 * then serve those. */
#pragma once

#include "service/scheduler/order/slices.h"

enum reserving_stage { RESERVING_IDLE, RESERVING_FINDING_WAITERS, RESERVING_ACTIVATING, RESERVING_SERVING };

/* Zeroed, it is at its start. */
struct reserving {
    enum reserving_stage stage;
    uint64_t number; /* rises with each start */
    struct sweep sweep;
    /* Leaves that wait for room within their share. Of two, one is always another leaf, so no more are looked for. */
    char *waiters[2];
};

void reserve_release(struct reserving *reserving);

/* Makes the next reservation, or does a slice of the search for it. False once none is left to make, after which it
 * starts again. */
bool reserve_next(struct reserving *reserving, struct order *order);
