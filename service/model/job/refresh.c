#include "service/model/job/refresh.h"

#include <assert.h>

#include "service/model/job/dependency.h"
#include "service/model/job/notify.h"
#include "service/model/job/retention.h"
#include "service/model/job/service.h"
#include "service/model/job/singleton.h"
#include "service/model/job/totals.h"
#include "service/model/queue/demand.h"

uint32_t job_count_ready(const struct job *job, struct task_counts counts)
{
    const struct job_settings *settings = &job->settings;
    if (counts.pending == 0 || settings->held || job_awaits(job) || job_awaits_start(job))
        return 0;
    uint32_t ready = job_count_past_backoff(job);
    if (settings->gang)
        return ready == settings->count ? ready : 0;
    if (settings->max_parallel)
        return MIN(ready, settings->max_parallel - MIN(job_live(job), settings->max_parallel));
    return ready;
}

static void update_totals(struct job *job, uint32_t ready, uint32_t pending, bool is_unfinished)
{
    int64_t more_ready = (int64_t)ready - job->ready;
    job->account->ready_tasks += more_ready;
    assert(job->account->ready_tasks >= 0);
    for (uint32_t index = 0; more_ready && index < job->request->unoffered_count; index++) {
        const struct constraint *resource = request_unoffered(job->request, index);
        queue_add_unoffered_demand(job->account->queue, resource->label, (wide_amount)resource->limit * more_ready);
    }
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent) {
        BITS_EACH(kind, more_ready ? job->request->asked : 0)
            queue->waiting[kind] += (wide_amount)job->request->resources.amount[kind] * more_ready;
        queue->pending_tasks += (int64_t)pending - job->pending;
        queue->unfinished_jobs += is_unfinished - job->is_unfinished;
    }
    job->ready = ready;
    job->pending = pending;
    job->is_unfinished = is_unfinished;
}

void job_set_request(struct model *model, struct job *job, struct request *request)
{
    struct request *old = job->request;
    if (request == old)
        return;
    assert(!job->run || list_is_empty(&job->run->reservations));
    uint32_t ready = job->ready;
    update_totals(job, 0, job->pending, job->is_unfinished);
    job->request = request_retain(request);
    update_totals(job, ready, job->pending, job->is_unfinished);
    ANNOUNCE(model, job_changed, job);
    request_release(model, old);
}

static int64_t last_change_ms(const struct job *job)
{
    int64_t by_user_ms = MAX(job->submitted_at_ms, job->cancelled_at_ms);
    int64_t by_drop_ms = job_pairing(job) ? job_pairing(job)->ended_at_ms : 0;
    return MAX(MAX(by_user_ms, by_drop_ms), job->run ? job->run->ended_at_ms : 0);
}

void job_refresh(struct model *model, struct job *job)
{
    job_refresh_since(model, job, model->now_ms);
}

void job_refresh_since(struct model *model, struct job *job, int64_t ready_since_ms)
{
    struct task_counts counts = job_counts(job);
    bool is_unfinished = counts.pending + job_live(job) > 0, was_unfinished = job->is_unfinished;
    uint32_t ready = job_count_ready(job, counts);
    assert((uint64_t)counts.pending + counts.running + counts.succeeded + counts.failed + counts.cancelled ==
           job->settings.count);
    assert(ready <= counts.pending);
    if (ready > 0 && job->ready == 0)
        job->ready_since_ms = ready_since_ms;
    update_totals(job, ready, counts.pending, is_unfinished);

    const struct job_run *run = job->run;
    bool is_running = is_unfinished && run && (run->placed_at_ms || run->reserved[RESERVATION_PREEMPTION]);
    if (is_running != job->is_running)
        totals_count_running_job(job, is_running ? 1 : -1);
    job->is_running = is_running;

    job->finished_at_ms = is_unfinished ? 0 : last_change_ms(job);
    if (job_is_service(job) && is_unfinished != was_unfinished)
        service_index(model, job);
    if (is_unfinished != was_unfinished)
        singleton_track(model, job);
    if (!is_unfinished) {
        singleton_set_waiting(model, job, false);
        dependency_note_end(model, job);
    }
    if (was_unfinished && !is_unfinished)
        notify_of_event(model, job);
    retention_track(model, job, !is_unfinished);
    ANNOUNCE(model, job_changed, job);
}
