#include "service/model/task/attempt.h"

#include <assert.h>

#include "service/model/job/notify.h"
#include "service/model/job/refresh.h"
#include "service/model/job/service.h"
#include "service/model/task/counting.h"
#include "service/model/task/ports.h"

const char *const EVICTION_GROUND_NAMES[] = {"tier", "priority", "guarantee", "fair_share", NULL};

static void forget_oldest(struct model *model, struct attempt *attempt)
{
    for (int kept = 1; attempt && kept < TASK_ATTEMPTS_KEPT; kept++)
        attempt = attempt->previous;
    if (attempt)
        attempt_free(model, g_steal_pointer(&attempt->previous));
}

struct attempt *task_place(struct model *model, struct job *job, struct node *node, uint64_t gpus)
{
    assert(job->ready > 0 || job->settings.gang);
    assert(node_takes_tasks(node));
    struct task *task = task_next(job);
    if (!task)
        task = task_ensure(job, job_next_fresh(job, 0));
    assert(task->end == TASK_PENDING && !task_is_live(task) && !task_is_surplus(task));
    task_uncount(model, task);

    struct attempt *attempt = g_new(struct attempt, 1);
    *attempt = (struct attempt){
        /* The origin is inverted, so that an attempt is never taken for the job with the same counter. */
        .id = {model->origin ^ ((UINT64_C(1) << ID_ORIGIN_BITS) - 1), ++model->last_attempt},
        .task = task,
        .previous = task->attempt,
        .request = request_retain(job->request),
        .node_name = g_ref_string_acquire(node->name),
        .address = node->address ? g_ref_string_acquire(node->address) : NULL,
        .gpus = gpus,
        .number = task->attempt ? task->attempt->number + 1 : 0,
        .revision = service_current_revision(job),
        .time_limit_ms = job->settings.time_limit_ms,
        .assigned_at_ms = model->now_ms,
        .outcome.exit_code = NO_EXIT_CODE,
    };
    ports_assign(attempt, node);
    forget_oldest(model, attempt);
    task->attempt = attempt;
    task->retry_at_ms = 0;
    bool is_first = !job->run->placed_at_ms;
    job->run->placed_at_ms = model->now_ms;
    model->counters.placements++;

    attempt_occupy(model, attempt, node);
    /* A node may be overfull because it has shrunk, but never because of a placement. */
    assert(resources_are_within(&node->used, job->request->asked, &node->capacity));
    task_count(model, task);
    task_changed(model, task);
    job_refresh(model, job);
    if (is_first)
        notify_of_event(model, job);
    return attempt;
}

void attempt_shelter(struct attempt *attempt, unsigned depth)
{
    attempt_count_shelter(attempt, -1);
    attempt->shelter_depth = (uint8_t)depth;
    attempt_count_shelter(attempt, 1);
}

static void order_stop(struct model *model, struct attempt *attempt, enum end_reason reason, int64_t max_grace_ms,
                       bool interrupted)
{
    const struct job_settings *settings = &attempt->task->job->settings;
    attempt->interrupted = interrupted && settings->gang;
    attempt_mark_stopping(model, attempt, reason, (int32_t)MIN(settings->kill_grace_ms, max_grace_ms), model->now_ms);
    task_changed(model, attempt->task);
}

void attempt_stop_gang(struct model *model, struct job *job, enum end_reason reason, bool interrupted)
{
    LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
        if (member->stop_reason == REASON_NONE)
            order_stop(model, member, reason, NEVER, interrupted);
}

void attempt_stop(struct model *model, struct attempt *attempt, enum end_reason reason)
{
    if (attempt->stop_reason != REASON_NONE)
        return;
    struct job *job = attempt->task->job;
    bool interrupted = reason != REASON_CANCELLED;
    order_stop(model, attempt, reason, NEVER, interrupted);
    bool is_shared = reason == REASON_DRAINED || reason == REASON_REPLACED || reason == REASON_REQUEUED;
    if (job->settings.gang)
        attempt_stop_gang(model, job, is_shared ? reason : REASON_GANG_BROKEN, interrupted);
}

void attempt_stop_cancelled(struct model *model, struct job *job)
{
    if (!job->run)
        return;
    LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job) {
        if (attempt->stop_reason == REASON_NONE) {
            attempt_mark_stopping(model, attempt, REASON_CANCELLED, job->settings.kill_grace_ms, job->cancelled_at_ms);
            ANNOUNCE(model, task_changed, attempt->task);
        }
    }
}

static void evict_one(struct model *model, struct attempt *attempt, enum eviction_ground ground, int64_t max_grace_ms)
{
    if (attempt->stop_reason != REASON_NONE)
        return;
    double seconds = (double)(model->now_ms - attempt->assigned_at_ms) / 1000;
    const int64_t *amount = attempt->request->resources.amount;
    model->counters.evictions[ground]++;
    model->counters.evicted_cpu_seconds += MAX(seconds, 0) * (double)amount[RESOURCE_CPU] / 1000;
    model->counters.evicted_gpu_seconds += MAX(seconds, 0) * (double)amount[RESOURCE_GPU] / 1000;
    attempt->displaced = ground != GROUND_PRIORITY;
    attempt->task->job->run->displaced |= attempt->displaced;
    order_stop(model, attempt, REASON_PREEMPTED, max_grace_ms, true);
}

void attempt_evict(struct model *model, struct attempt *attempt, enum eviction_ground ground, int64_t max_grace_ms)
{
    struct job *job = attempt->task->job;
    if (attempt->stop_reason != REASON_NONE)
        return;
    evict_one(model, attempt, ground, max_grace_ms);
    if (job->settings.gang)
        LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
            evict_one(model, member, ground, max_grace_ms);
    job_refresh(model, job);
}
