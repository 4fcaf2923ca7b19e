#include "api/metrics/trend.h"

#include "base/clock.h"
#include "base/list.h"
#include "service/model/queue/queue.h"
#include "service/replica/replica.h"

struct trend {
    struct api *api;
    struct timer timer;
    uint64_t taken; /* ever; the ring holds the last of them */
    struct trend_sample ring[TREND_SAMPLES_MAX];
};

static void take_sample(struct timer *timer)
{
    struct trend *trend = CONTAINER_OF(timer, struct trend, timer);
    timers_set(&trend->api->timers, timer, clock_monotonic_ms() + TREND_INTERVAL_MS);
    if (!replica_ready(trend->api->replica, NULL))
        return;
    const struct queue *root = replica_model(trend->api->replica)->root;
    trend->ring[trend->taken++ % TREND_SAMPLES_MAX] =
        (struct trend_sample){clock_wall_ms(), root->pending_tasks, root->live_tasks};
}

struct trend *trend_create(struct api *api)
{
    struct trend *trend = g_new0(struct trend, 1);
    trend->api = api;
    trend->timer.fire = take_sample;
    timers_set(&api->timers, &trend->timer, clock_monotonic_ms() + TREND_INTERVAL_MS);
    return trend;
}

void trend_destroy(struct trend *trend)
{
    timers_cancel(&trend->api->timers, &trend->timer);
    g_free(trend);
}

const struct trend_sample *trend_sample(const struct trend *trend, size_t index)
{
    uint64_t kept = MIN(trend->taken, TREND_SAMPLES_MAX);
    return index < kept ? &trend->ring[(trend->taken - kept + index) % TREND_SAMPLES_MAX] : NULL;
}
