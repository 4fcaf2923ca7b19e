/* Keeps costly reads from crowding out all else.
 *
 * A dry run, a filtered list or a report has a bound of its own, but a burst of them would still add up to a stall. So
 * they wait in one line, and between them take at most two thirds of the loop's time. Heartbeats, probes and writes are
 * served in the pauses. A read that finds the line empty does not wait. */
#pragma once

#include "api/request/timers.h"

#include <glib.h>

struct pacer {
    GQueue line;
    int64_t free_at_us; /* when the reads so far will have been paid for */
    struct timer timer;
    struct timers *timers;
};

void pacer_init(struct pacer *pacer, struct timers *timers);
/* Calls `read` in its turn, from a timer. */
void pacer_add(struct pacer *pacer, void (*read)(void *context), void *context);
