#include "api/metrics/internal.h"
#include "service/model/task/task.h"

#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

static const int64_t WORK_BOUNDS_US[HISTOGRAM_BOUNDS_MAX + 1] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, SECONDS(1), SECONDS(10),
};
static const int64_t WAITING_BOUNDS_US[HISTOGRAM_BOUNDS_MAX + 1] = {
    10000,        100000,        SECONDS(1),        SECONDS(10),        SECONDS(60),         SECONDS(300),
    SECONDS(900), SECONDS(3600), SECONDS(4 * 3600), SECONDS(24 * 3600), SECONDS(168 * 3600),
};

static void free_route_metrics(void *route)
{
    g_free(((struct route_metrics *)route)->labels);
    g_free(route);
}

struct metrics *metrics_create(void)
{
    struct metrics *metrics = g_new0(struct metrics, 1);
    metrics->routes = g_hash_table_new_full(NULL, NULL, NULL, free_route_metrics);
    metrics->waiting.bounds_us = WAITING_BOUNDS_US;
    metrics->round.bounds_us = metrics->commit.bounds_us = WORK_BOUNDS_US;
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    if (!metrics)
        return;
    g_hash_table_destroy(metrics->routes);
    g_free(metrics);
}

/* Time that a task was held back by its own job, or was backing off, is not waiting. */
static void on_attempt_began(void *context, struct attempt *attempt)
{
    struct metrics *metrics = context;
    const struct task *task = attempt->task;
    if (!replica_leads(metrics->replica))
        return;
    int64_t since_ms = MAX(task->job->ready_since_ms, task->job->submitted_at_ms);
    if (attempt->previous)
        since_ms = MAX(since_ms, MAX(attempt->previous->finished_at_ms, task->retry_at_ms));
    histogram_add(&metrics->waiting, MAX(attempt->assigned_at_ms - since_ms, 0) * 1000);
}

void metrics_observe(struct metrics *metrics, const struct replica *replica)
{
    metrics->replica = replica;
    metrics->model = replica_model(replica);
    metrics->observer = (struct model_observer){.context = metrics, .attempt_began = on_attempt_began};
    model_observe(replica_model(replica), &metrics->observer);
}

struct model_counters metrics_decisions(const struct metrics *metrics)
{
    struct model_counters total = metrics->dropped;
    if (!metrics->model)
        return total;
    const struct model_counters *current = &metrics->model->counters;
    total.submitted_jobs += current->submitted_jobs;
    total.placements += current->placements;
    for (int ground = 0; ground < GROUND_COUNT; ground++)
        total.evictions[ground] += current->evictions[ground];
    total.evicted_cpu_seconds += current->evicted_cpu_seconds;
    total.evicted_gpu_seconds += current->evicted_gpu_seconds;
    return total;
}

void metrics_forget_model(struct metrics *metrics)
{
    metrics->dropped = metrics_decisions(metrics);
    metrics->model = NULL;
}

/* Labels come from the route table and never from a request, so clients cannot add series. */
void metrics_count_request(struct metrics *metrics, const struct route *route, unsigned status, int64_t duration_us)
{
    struct route_metrics *counted = g_hash_table_lookup(metrics->routes, route);
    if (!counted) {
        counted = g_new0(struct route_metrics, 1);
        counted->labels = g_strdup_printf("method=\"%s\",route=\"%s\"", route ? route->method : "none",
                                          route ? route->pattern : "none");
        counted->duration.bounds_us = WORK_BOUNDS_US;
        g_hash_table_insert(metrics->routes, (void *)route, counted);
    }
    counted->answers[status - METRICS_STATUS_LEAST]++;
    histogram_add(&counted->duration, duration_us);
}

void metrics_time(struct metrics *metrics, enum replica_timing timing, int64_t duration_us)
{
    histogram_add(timing == REPLICA_ROUND ? &metrics->round : &metrics->commit, duration_us);
}
