#include "service/model/lifecycle/jobs.h"

#include "service/model/core/changes.h"
#include "service/model/job/histogram.h"
#include "service/model/job/index.h"
#include "service/model/job/notify.h"
#include "service/model/job/refresh.h"
#include "service/model/job/retention.h"
#include "service/model/job/singleton.h"
#include "service/model/job/start.h"
#include "service/model/queue/account.h"
#include "service/model/steps/step.h"
#include "service/model/task/attempt.h"
#include "service/model/task/pairing.h"
#include "service/model/task/rerun.h"
#include "service/model/task/reservation.h"
#include "service/model/task/suspect.h"
#include "service/model/task/task.h"
#include "service/model/task/update.h"
#include "service/model/task/verdict.h"
#include "service/model/user/upload.h"

/* Bounds the work of one call where it changes no record, as when a new leader looks at every awaited job. */
enum { DEPENDENCY_STEPS_MAX = 20000 };

static struct job *create_without_details(struct model *model, const struct job_spec *spec)
{
    struct job *job = g_new0(struct job, 1);
    job->id = job_coming_id(model, 0);
    job->account = account_acquire(model, spec->queue, spec->user);
    job->request = job_spec_request(model, spec);
    job->settings = spec->settings;
    job->submitted_at_ms = model->now_ms;
    if (spec->details.indices)
        job_ensure_extras(job)->indices = indices_parse(spec->details.indices, &(struct error){0});
    verdict_attach(model, job, spec->after, spec->after_count);
    if (spec->settings.singleton && singleton_first(model, job->account->quota, spec->details.name))
        singleton_hold_back(job);
    rerun_attach(job, spec->rerun_of);
    pairing_attach(model, job);
    service_attach(job, &spec->service);
    start_set(model, job, spec->start_at_ms);
    struct task_counts counts = job_counts(job);
    job->ready = job_count_ready(job, counts);
    job->pending = counts.pending;
    return job;
}

struct job *job_create(struct model *model, const struct job_spec *spec)
{
    struct job *job = create_without_details(model, spec);
    g_autoptr(GString) encoded = g_string_new(NULL);
    job_details_encode(encoded, &spec->details);
    job_set_details(model, job, packed_create_unshared(bytes_of(encoded)));
    return job;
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
        start_set(model, job, 0);
        singleton_set_waiting(model, job, false);
        service_free(model, job->extras->service);
        g_free(job->extras->dependencies);
        g_free(job->extras->rerun);
        g_free(job->extras->indices);
        g_free(job->extras->pairing);
        steps_free(job);
        g_free(job->extras);
    }
    request_release(model, job->request);
    packed_release(model, &job->details);
    account_release(model, job->account);
    g_free(job);
}

struct job *job_submit(struct model *model, const struct job_spec *spec)
{
    struct job *job = create_without_details(model, spec);
    job->ready = job->pending = 0; /* the totals do not have them yet */
    job_set_details(model, job, job_details_pack(model, spec->user, &spec->details));
    job_hide_name_from_script(job);

    job->number = model->last_number + 1;
    job_index(model, job);
    dependency_listen(model, job);
    if (job_dependencies(job) && job_dependencies(job)->verdict == DEPENDENCY_FAILED)
        job->cancelled_at_ms = model->now_ms;
    if (job->settings.count > job_count_skipped(job))
        request_histogram_count(model, job->request, job->settings.count - job_count_skipped(job));
    model->counters.submitted_jobs++;
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_refresh(model, job);
    if (!job->is_unfinished)
        notify_of_event(model, job);
    if (job->upload_held_in != QUOTA_UNCOUNTED)
        upload_claim(retention_upload_of(job));
    return job;
}

void job_update(struct model *model, struct job *job, const struct job_settings *settings, int64_t start_at_ms)
{
    bool has_new_limit = settings->time_limit_ms != job->settings.time_limit_ms;
    fields_assign(&JOB_FIELDS, JOB_SETTINGS, FIELD_CHANGES, &job->settings, settings);
    if (has_new_limit)
        update_follow_time_limit(model, job);
    start_set(model, job, start_at_ms);
    if (job->settings.held || job_awaits_start(job))
        reservation_release_all(model, job);
    service_hasten_review(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_refresh(model, job);
}

void job_cancel(struct model *model, struct job *job)
{
    if (!job->is_unfinished || job->cancelled_at_ms)
        return;
    job->cancelled_at_ms = model->now_ms;
    reservation_release_all(model, job);
    attempt_stop_cancelled(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_refresh(model, job);
}

void job_cancel_by(struct model *model, struct job *job, const char *user)
{
    if (job->is_unfinished && !job->cancelled_at_ms)
        job->cancelled_by = g_quark_from_string(user);
    job_cancel(model, job);
}

static void check_dependency(struct model *model)
{
    const struct dependency_edge *edge = verdict_check_next(model);
    if (!edge)
        return;
    struct job *job = edge->dependant;
    if (edge->dependency.each) {
        pairing_settle(model, job);
    } else if (job_dependencies(job)->verdict == DEPENDENCY_FAILED) {
        job_cancel(model, job);
    } else {
        changes_note(model, RECORD_JOB, job, &job->stored);
        job_refresh(model, job);
    }
}

static void check_turn(struct model *model)
{
    struct job *job = singleton_check_next(model);
    if (!job)
        return;
    singleton_set_waiting(model, job, false);
    changes_note(model, RECORD_JOB, job, &job->stored);
    job_refresh(model, job);
}

void job_advance_dependencies(struct model *model, size_t most_changes)
{
    for (int step = 0; step < DEPENDENCY_STEPS_MAX && changes_count(model) < most_changes; step++) {
        if (dependency_has_checks(model))
            check_dependency(model);
        else if (singleton_has_checks(model))
            check_turn(model);
        else
            return;
    }
}

static struct job *find_unfinished(struct model *model, struct job_batch batch, uint32_t index)
{
    struct job *job = job_find(model, (struct id){batch.first.origin, batch.first.counter + index});
    return job && job->is_unfinished ? job : NULL;
}

bool schedule_has_unfinished_jobs(struct model *model, const struct schedule *schedule)
{
    for (uint32_t index = 0; index < schedule->jobs.count; index++)
        if (find_unfinished(model, schedule->jobs, index))
            return true;
    return false;
}

void schedule_cancel_jobs(struct model *model, const struct schedule *schedule)
{
    for (uint32_t index = 0; index < schedule->jobs.count; index++) {
        struct job *job = find_unfinished(model, schedule->jobs, index);
        if (job)
            job_cancel(model, job);
    }
}
