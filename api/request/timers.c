#include "api/request/timers.h"

#include "base/list.h"

#include <glib.h>

static bool sooner(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct timer, link)->at_ms < CONTAINER_OF(other, struct timer, link)->at_ms;
}

static struct timer *soonest(const struct timers *timers)
{
    struct heap_link *link = heap_first(&timers->heap);
    return link ? CONTAINER_OF(link, struct timer, link) : NULL;
}

void timers_set(struct timers *timers, struct timer *timer, int64_t at_ms)
{
    timer->at_ms = at_ms;
    heap_place(&timers->heap, &timer->link, sooner);
}

void timers_cancel(struct timers *timers, struct timer *timer)
{
    heap_remove(&timers->heap, &timer->link, sooner);
}

void timers_fire(struct timers *timers, int64_t now_ms)
{
    for (struct timer *timer; (timer = soonest(timers)) && timer->at_ms <= now_ms;) {
        timers_cancel(timers, timer);
        timer->fire(timer);
    }
}

int timers_timeout_ms(const struct timers *timers, int64_t now_ms, int most_ms)
{
    const struct timer *timer = soonest(timers);
    return timer ? (int)CLAMP(timer->at_ms - now_ms, 0, most_ms) : most_ms;
}

void timers_release(struct timers *timers)
{
    heap_release(&timers->heap);
}
