/* The cycle is what the scheduler does when nothing can be placed: it ends reservations, then evicts, then reserves.
 *
 * Nearly any change can matter to those, so a change calls for a new cycle. It does not start the current one over,
 * which on a busy cluster would then never end. Each phase goes a slice at a time (slices.h) and keeps its place
 * between rounds. What it has learnt may be out of date by then, so that only ever decides whom it asks, and whatever
 * it does is checked against the model as it stands.
 *
 * The cycle rests for four times as long as it has worked, after its end and after every 20 ms of a long one. So it
 * takes at most a fifth of the time, and on a small cluster it never rests. */
#pragma once

#include "service/scheduler/preemption/preempt.h"
#include "service/scheduler/reservation/expire.h"
#include "service/scheduler/reservation/overdue.h"
#include "service/scheduler/reservation/reserve.h"

/* Of the cluster's counted work. */
enum { WORK_PER_MS = 100000 };

enum cycle_phase {
    CYCLE_IDLE,
    CYCLE_EXPIRING,
    CYCLE_FINDING_PREEMPTORS,
    CYCLE_EVICTING,
    CYCLE_FINDING_OVERDUE,
    CYCLE_RESERVING_OVERDUE,
    CYCLE_RESERVING,
};

struct cycle {
    enum cycle_phase phase;
    bool is_wanted;    /* something has changed since the last one began */
    int64_t due_at_ms; /* when time alone calls for one */
    uint64_t work;     /* done since the last rest */
    int64_t rests_until_ms;

    struct expiry expiry;
    struct preemption preemption;
    struct overdue overdue;
    struct reserving reserving;
};

void cycle_init(struct cycle *cycle, struct model *model);
void cycle_release(struct cycle *cycle);

/* When it next has work, which may be past; or NEVER. */
int64_t cycle_next_due_ms(const struct cycle *cycle);
/* Goes as far as the next decision, or the end of a slice. False if it has nothing to do for now. */
bool cycle_step(struct cycle *cycle, struct order *order, size_t most_changes);
