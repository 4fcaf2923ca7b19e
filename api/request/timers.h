/* Deadlines on the monotonic clock, fired by the loop. A zeroed set is empty, and a zeroed timer is not set. */
#pragma once

#include "base/heap.h"

struct timer {
    void (*fire)(struct timer *timer);
    int64_t at_ms;
    struct heap_link link;
};

struct timers {
    struct heap heap;
};

/* Sets the timer, or moves it. It fires once. */
void timers_set(struct timers *timers, struct timer *timer, int64_t at_ms);
/* Does nothing to a timer that is not set. */
void timers_cancel(struct timers *timers, struct timer *timer);
void timers_fire(struct timers *timers, int64_t now_ms);
/* How long the loop may sleep: until the next timer, and at most `most_ms`. */
int timers_timeout_ms(const struct timers *timers, int64_t now_ms, int most_ms);
void timers_release(struct timers *timers);
