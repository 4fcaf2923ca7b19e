/* A job's life, and the totals that follow from it. */
#include "service/model/job/job.h"

#include "service/model/job/histogram.h"
#include "service/model/job/totals.h"
#include "service/model/task/reservation.h"
#include "service/model/task/suspect.h"
#include "service/model/transitions.h"

const char *const JOB_STATE_NAMES[] = {"pending", "running", "succeeded", "failed", "cancelled", NULL};

static uint32_t count_skipped(const struct job *job)
{
    return job_rerun(job) ? job_rerun(job)->done_count : 0;
}

struct task_counts job_counts(const struct job *job)
{
    const struct job_run *run = job->run;
    struct task_counts counts = {0};
    if (run)
        counts = (struct task_counts){0, run->live - run->surplus_live, run->succeeded, run->failed, run->cancelled};
    counts.succeeded += count_skipped(job);
    uint32_t rest = job->settings.count - counts.running - counts.succeeded - counts.failed - counts.cancelled;
    if (job->cancelled_at_ms || job->is_purged)
        counts.cancelled += rest;
    else
        counts.pending = rest;
    return counts;
}

enum job_state job_state(const struct job *job)
{
    struct task_counts counts = job_counts(job);
    if (job_live(job) > 0)
        return JOB_RUNNING;
    if (counts.pending > 0)
        return JOB_PENDING;
    if (job->cancelled_at_ms)
        return JOB_CANCELLED;
    return counts.succeeded == job->settings.count ? JOB_SUCCEEDED : JOB_FAILED;
}

uint32_t job_count_past_backoff(const struct job *job)
{
    const struct job_run *run = job->run;
    uint32_t to_run = job->settings.count - count_skipped(job);
    return run ? to_run - (g_hash_table_size(run->tasks) - run->surplus) + run->ready.count : to_run;
}

static uint32_t count_ready(const struct job *job, struct task_counts counts)
{
    const struct job_settings *settings = &job->settings;
    if (counts.pending == 0 || settings->held || job_awaits(job))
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
    if (more_ready && job->request->unoffered_count)
        demand_count_unoffered(job->account->queue, job->request, more_ready);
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
    return job->run ? MAX(by_user_ms, job->run->ended_at_ms) : by_user_ms;
}

void job_settle(struct model *model, struct job *job)
{
    job_settle_since(model, job, model->now_ms);
}

void job_settle_since(struct model *model, struct job *job, int64_t ready_since_ms)
{
    struct task_counts counts = job_counts(job);
    bool is_unfinished = counts.pending + job_live(job) > 0, was_unfinished = job->is_unfinished;
    uint32_t ready = count_ready(job, counts);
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
    if (!is_unfinished)
        dependency_note_end(model, job);
    trim_track(model, job, !is_unfinished);
    ANNOUNCE(model, job_changed, job);
}

struct id job_coming_id(const struct model *model, size_t earlier)
{
    return (struct id){model->origin, model->last_job + 1 + earlier};
}

struct job *job_create(struct model *model, const struct job_spec *spec)
{
    struct job *job = g_new0(struct job, 1);
    job->id = job_coming_id(model, 0);
    job->account = account_acquire(model, spec->queue, spec->user);
    job->request = request_intern(model, &spec->resources, spec->constraints, spec->constraint_count);
    job->settings = spec->settings;
    job->submitted_at_ms = model->now_ms;
    dependency_attach(model, job, spec->after, spec->after_count);
    rerun_attach(job, spec->rerun_of);
    service_attach(job, &spec->service);
    struct task_counts counts = job_counts(job);
    job->ready = count_ready(job, counts);
    job->pending = counts.pending;
    return job;
}

struct job *job_submit(struct model *model, const struct job_spec *spec)
{
    struct job *job = job_create(model, spec);
    job->ready = job->pending = 0; /* the totals do not have them yet */
    g_autoptr(GString) details = g_string_new(NULL);
    job_details_encode(details, &spec->details);
    job_set_details(job, bytes_of(details));

    job_index(model, job);
    dependency_listen(model, job);
    if (job_awaits(job) && job_dependencies(job)->verdict == DEPENDENCY_FAILED)
        job->cancelled_at_ms = model->now_ms;
    if (job->settings.count > count_skipped(job))
        request_histogram_count(model, job->request, job->settings.count - count_skipped(job));
    model->counters.submitted_jobs++;
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_settle(model, job);
    return job;
}

void job_update(struct model *model, struct job *job, const struct job_settings *settings)
{
    fields_assign(&JOB_FIELDS, JOB_SETTINGS, FIELD_CHANGES, &job->settings, settings);
    if (job->settings.held)
        reservation_release_all(model, job);
    rollout_note_change(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_settle(model, job);
}

void job_stop_cancelled(struct model *model, struct job *job)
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

void job_cancel(struct model *model, struct job *job)
{
    if (!job->is_unfinished || job->cancelled_at_ms)
        return;
    job->cancelled_at_ms = model->now_ms;
    reservation_release_all(model, job);
    job_stop_cancelled(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_settle(model, job);
}

struct job_run *job_run(struct job *job)
{
    if (!job->run) {
        job->run = g_new0(struct job_run, 1);
        job->run->job = job;
        job->run->tasks = g_hash_table_new(g_direct_hash, NULL);
        list_init(&job->run->attempts);
        list_init(&job->run->reservations);
        task_find_first_fresh(job);
    }
    return job->run;
}

struct job_extras *job_extras(struct job *job)
{
    if (!job->extras)
        job->extras = g_new0(struct job_extras, 1);
    return job->extras;
}

void job_free(struct model *model, struct job *job)
{
    if (!job)
        return;
    if (job->run) {
        GHashTableIter iterator;
        gpointer task;
        for (g_hash_table_iter_init(&iterator, job->run->tasks); g_hash_table_iter_next(&iterator, NULL, &task);)
            task_free(model, task);
        g_hash_table_unref(job->run->tasks);
        heap_release(&job->run->ready);
        suspects_free(job->run->suspects);
        g_free(job->run);
    }
    if (job->extras) {
        dependency_stop_listening(model, job);
        service_free(model, job->extras->service);
        g_free(job->extras->dependencies);
        g_free(job->extras->rerun);
        g_free(job->extras);
    }
    request_release(model, job->request);
    account_release(model, job->account);
    g_free(job->details);
    g_free(job);
}
