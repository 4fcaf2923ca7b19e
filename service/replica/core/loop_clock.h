/* The time as the event loop sees it, and when the loop must next run a step.
 *
 * The replica keeps no list of timers. On every step each part asks whether its next deadline has come, and the
 * earliest that has not becomes the loop's timeout. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The longest that the loop sleeps. It is also how often an idle replica speaks to Redis, and the longest that an
 * operation blocks there. */
enum { LOOP_TICK_MS = 500 };

/* Both are monotonic. */
struct loop_clock {
    int64_t now_ms, wake_at_ms;
};

/* Whether the time has come. If not, a step will follow when it has. */
static inline bool loop_clock_is_due(struct loop_clock *clock, int64_t at_ms)
{
    if (at_ms <= clock->now_ms)
        return true;
    if (at_ms < clock->wake_at_ms)
        clock->wake_at_ms = at_ms;
    return false;
}

/* Asks for another step at once. */
static inline void loop_clock_wake(struct loop_clock *clock)
{
    clock->wake_at_ms = 0;
}
