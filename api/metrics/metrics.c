#include "api/metrics/metrics.h"

#include "service/model/task/task.h"

#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

static const int64_t WAITING_BOUNDS_US[HISTOGRAM_BOUNDS_MAX + 1] = {
    10000,        100000,        SECONDS(1),        SECONDS(10),        SECONDS(60),         SECONDS(300),
    SECONDS(900), SECONDS(3600), SECONDS(4 * 3600), SECONDS(24 * 3600), SECONDS(168 * 3600),
};

void metrics_init(struct metrics *metrics)
{
    *metrics = (struct metrics){
        .waiting.bounds_us = WAITING_BOUNDS_US,
        .round.bounds_us = HISTOGRAM_WORK_BOUNDS_US,
        .commit.bounds_us = HISTOGRAM_WORK_BOUNDS_US,
    };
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

void metrics_time(struct metrics *metrics, enum replica_timing timing, int64_t duration_us)
{
    histogram_add(timing == REPLICA_ROUND ? &metrics->round : &metrics->commit, duration_us);
}
