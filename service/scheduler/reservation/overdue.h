/* So that no job starves, one that has had no placement for 48 hours is overdue, and gets its leaf's reservation out of
 * turn. A sweep finds the one that has gone longest in each leaf, and those then reserve, longest first, before any
 * other job may.
 *
 * In a long backlog every job is overdue, and the order must still decide the shares. So overdue jobs get a quarter of
 * a leaf's time at most, though they may draw on four days of it at once. And they get only every second reservation,
 * unless they need a quarter of the leaf: such jobs take the reservation at once and go back to back, as room would
 * otherwise have to be gathered anew for each. */
#pragma once

#include "service/scheduler/order/slices.h"

struct overdue {
    struct sweep sweep;
    uint32_t next_job; /* in the class that the sweep is at */
    GArray *found;     /* of overdue_job */
};

void overdue_init(struct overdue *overdue);
void overdue_release(struct overdue *overdue);

/* Does a slice of the search, and lowers `next_overdue_ms` to when another job may next be overdue. False once the
 * search has ended. */
bool overdue_find(struct overdue *overdue, struct order *order, int64_t *next_overdue_ms);

enum overdue_result {
    OVERDUE_MORE,
    OVERDUE_NONE,     /* is left */
    OVERDUE_KEPT_OUT, /* by other reservations, so no new one may be made in this cycle */
};

/* Gives the next of those found its reservation. */
enum overdue_result overdue_reserve_next(struct overdue *overdue, struct cluster *cluster);
