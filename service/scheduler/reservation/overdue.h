/* So that a job of low priority cannot starve, every second reservation of a leaf goes to an overdue job, if there is
 * one: a job that has had no placement for 12 hours. A sweep finds the one that has gone longest in each leaf whose
 * turn it is, and those then reserve, longest first, before any other job may. */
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
