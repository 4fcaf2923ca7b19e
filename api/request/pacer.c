#include "api/request/pacer.h"

#include "base/clock.h"
#include "base/list.h"

/* How much of a quiet time counts as a pause, so that a few cheap reads need none between them. */
enum { CREDIT_US = 10000 };

struct paced_read {
    void (*read)(void *context);
    void *context;
};

static void advance(struct timer *timer)
{
    struct pacer *pacer = CONTAINER_OF(timer, struct pacer, timer);
    for (int64_t began_us; pacer->line.length > 0 && (began_us = clock_monotonic_us()) >= pacer->free_at_us;) {
        g_autofree struct paced_read *next = g_queue_pop_head(&pacer->line);
        next->read(next->context);
        pacer->free_at_us = MAX(pacer->free_at_us, began_us - CREDIT_US) + (clock_monotonic_us() - began_us) * 3 / 2;
    }
    if (pacer->line.length > 0)
        timers_set(pacer->timers, timer, pacer->free_at_us / 1000 + 1);
}

void pacer_init(struct pacer *pacer, struct timers *timers)
{
    *pacer = (struct pacer){.timer.fire = advance, .timers = timers};
}

void pacer_add(struct pacer *pacer, void (*read)(void *context), void *context)
{
    g_queue_push_tail(&pacer->line, g_memdup2(&(struct paced_read){read, context}, sizeof(struct paced_read)));
    timers_set(pacer->timers, &pacer->timer, 0);
}
