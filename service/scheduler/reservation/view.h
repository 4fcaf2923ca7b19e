/* Which reservations count against a job. */
#pragma once

#include "service/model/task/reservation.h"

/* How the waiting reservations of others are treated. */
enum access {
    ACCESS_PLAIN,    /* they are closed */
    ACCESS_BACKFILL, /* they are open to a task that will not delay them */
    ACCESS_OVERRIDE, /* they are ignored */
};

struct standing {
    const struct job *job;
    enum access access;
    uint32_t preempted_for; /* tasks that its preemption reservations hold room for */
    uint64_t seniority;     /* the number of its waiting reservation, or UINT64_MAX */
    int64_t ends_at_ms;     /* of a task placed now */
};

struct scheduler;

struct standing standing_of(const struct scheduler *scheduler, const struct job *job, enum access access);

static inline bool standing_yields_to_waiter(const struct standing *standing, uint64_t number)
{
    return standing->access != ACCESS_OVERRIDE && standing->preempted_for == 0 && number < standing->seniority;
}

static inline bool standing_yields_to(const struct standing *standing, const struct reservation *reservation)
{
    if (reservation->kind == RESERVATION_WAITING)
        return standing_yields_to_waiter(standing, reservation->number);
    return reservation->job != standing->job || standing->preempted_for == 0;
}
