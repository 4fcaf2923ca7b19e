/* Which reservations count against a job. Room that another job has freed by preemption always does. A waiting
 * reservation counts only against jobs that hold none that is older, so two holders cannot wait for each other, and
 * never against a job that has preempted. */
#pragma once

#include "service/model/task/reservation.h"
#include "service/scheduler/cluster/cluster.h"

/* How the waiting reservations of others are treated. */
enum reservation_access {
    ACCESS_PLAIN,    /* they are closed */
    ACCESS_BACKFILL, /* they are open to a task that will not delay them */
    ACCESS_OVERRIDE, /* they are ignored */
};

struct reservation_view {
    const struct job *job;
    enum reservation_access access;
    uint32_t preempted_for; /* tasks that its preemption reservations hold room for */
    uint64_t seniority;     /* the number of its waiting reservation, or UINT64_MAX */
    /* When a task placed now is sure to have ended, and for ACCESS_BACKFILL when it is expected to have. */
    int64_t ends_by_ms, expected_end_ms;
};

struct reservation_view reservation_view_of(const struct cluster *cluster, const struct job *job,
                                            enum reservation_access access);

static inline bool reservation_view_yields_to_holder(const struct reservation_view *view, uint64_t number)
{
    return view->access != ACCESS_OVERRIDE && view->preempted_for == 0 && number < view->seniority;
}

static inline bool reservation_view_yields_to(const struct reservation_view *view,
                                              const struct reservation *reservation)
{
    if (reservation->kind == RESERVATION_WAITING)
        return reservation_view_yields_to_holder(view, reservation->number);
    return reservation->job != view->job || view->preempted_for == 0;
}
