/* An attempt from its placement to its order to stop. failure.c has its end. */
#include "service/model/job/totals.h"
#include "service/model/task/suspect.h"
#include "service/model/transitions.h"

struct attempt *attempt_find(const struct model *model, struct id id)
{
    struct id *found = g_hash_table_lookup(model->live_attempts, &id);
    return found ? CONTAINER_OF(found, struct attempt, id) : NULL;
}

static void count_live(struct model *model, struct attempt *attempt, int tasks)
{
    struct job *job = attempt->task->job;
    totals_occupy_node(attempt->node, attempt->request, attempt->gpus, tasks);
    totals_hold(job, attempt->request, HOLDING_USED, tasks);
    if (attempt->stop_reason != REASON_NONE)
        totals_hold(job, attempt->request, HOLDING_STOPPING, tasks);
    ledger_shelter(attempt, tasks);
    node_count_attempts(model, attempt->node, tasks);
    suspect_count_live(attempt, tasks);
    job->run->live += tasks;
    job->account->live_tasks += tasks;
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent)
        queue->live_tasks += tasks;
}

void attempt_occupy(struct model *model, struct attempt *attempt, struct node *node)
{
    struct job *job = attempt->task->job;
    attempt->node = node;
    count_live(model, attempt, 1);
    list_append(&node->attempts, &attempt->on_node);
    list_append(&job->run->attempts, &attempt->of_job);
    if (job->run->live == 1)
        list_append(&job->account->busy_jobs, &job->run->busy);
    g_hash_table_add(model->live_attempts, &attempt->id);
    ANNOUNCE(model, attempt_began, attempt);
}

void attempt_vacate(struct model *model, struct attempt *attempt)
{
    count_live(model, attempt, -1);
    list_remove(&attempt->on_node);
    list_remove(&attempt->of_job);
    if (attempt->task->job->run->live == 0)
        list_remove(&attempt->task->job->run->busy);
    g_hash_table_remove(model->live_attempts, &attempt->id);
    ANNOUNCE(model, attempt_ended, attempt);
    attempt->node = NULL;
}

void attempt_free(struct model *model, struct attempt *attempt)
{
    while (attempt) {
        struct attempt *previous = attempt->previous;
        request_release(model, attempt->request);
        g_clear_pointer(&attempt->node_name, g_ref_string_release);
        g_clear_pointer(&attempt->address, g_ref_string_release);
        g_free((char *)attempt->outcome.message);
        g_free(attempt->ports);
        g_free(attempt);
        attempt = previous;
    }
}

static void forget_oldest(struct model *model, struct attempt *attempt)
{
    for (int kept = 1; attempt && kept < TASK_ATTEMPTS_KEPT; kept++)
        attempt = attempt->previous;
    if (attempt)
        attempt_free(model, g_steal_pointer(&attempt->previous));
}

struct attempt *task_place(struct model *model, struct job *job, struct node *node, uint64_t gpus)
{
    struct task *task = task_next(job);
    if (!task)
        task = task_materialise(job, job_run(job)->first_fresh);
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
        .revision = job_service(job) ? job_service(job)->revision : 0,
        .time_limit_ms = job->settings.time_limit_ms,
        .assigned_at_ms = model->now_ms,
        .outcome.exit_code = NO_EXIT_CODE,
    };
    ports_assign(attempt, node);
    forget_oldest(model, attempt);
    task->attempt = attempt;
    task->retry_at_ms = 0;
    job->run->placed_at_ms = model->now_ms;
    model->counters.placements++;

    attempt_occupy(model, attempt, node);
    task_count(model, task);
    task_changed(model, task);
    job_settle(model, job);
    return attempt;
}

void attempt_shelter(struct attempt *attempt, unsigned depth)
{
    ledger_shelter(attempt, -1);
    attempt->shelter_depth = (uint8_t)depth;
    ledger_shelter(attempt, 1);
}

void attempt_mark_stopping(struct model *model, struct attempt *attempt, enum end_reason reason, int32_t grace_ms,
                           int64_t at_ms)
{
    attempt->stop_reason = reason;
    attempt->stop_grace_ms = grace_ms;
    attempt->stopped_at_ms = at_ms;
    totals_hold(attempt->task->job, attempt->request, HOLDING_STOPPING, 1);
    ANNOUNCE(model, attempt_stopping, attempt);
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
    bool is_shared = reason == REASON_DRAINED || reason == REASON_REPLACED;
    if (job->settings.gang)
        attempt_stop_gang(model, job, is_shared ? reason : REASON_GANG_BROKEN, interrupted);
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
    job_settle(model, job);
}

int64_t attempt_ends_by_ms(const struct attempt *attempt)
{
    int64_t by_limit = NEVER;
    if (attempt->time_limit_ms != NEVER)
        by_limit = attempt->assigned_at_ms + attempt->time_limit_ms + attempt->task->job->settings.kill_grace_ms;
    if (attempt->stop_reason == REASON_NONE)
        return by_limit;
    return MIN(by_limit, attempt->stopped_at_ms + attempt->stop_grace_ms);
}
