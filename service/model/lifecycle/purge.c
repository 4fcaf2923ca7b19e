#include "service/model/lifecycle/purge.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/job/details.h"
#include "service/model/job/index.h"
#include "service/model/job/job.h"
#include "service/model/job/number.h"
#include "service/model/job/refresh.h"
#include "service/model/job/retention.h"
#include "service/model/lifecycle/jobs.h"
#include "service/model/steps/step.h"
#include "service/model/task/counting.h"
#include "service/model/task/reservation.h"
#include "service/model/user/upload.h"

/* Whoever waits for a job must be able to read its end, however large it is and however full the store. */
enum { KEPT_IF_LAST_MS = 60000, KEPT_IF_FULL_MS = 2000 };

/* Returns whether none is left. */
static bool delete_tasks(struct model *model, struct job *job, bool noted, size_t most_changes)
{
    if (!job->run)
        return true;
    GHashTableIter iterator;
    gpointer value;
    g_hash_table_iter_init(&iterator, job->run->tasks);
    while (changes_count(model) < most_changes && g_hash_table_iter_next(&iterator, NULL, &value)) {
        struct task *task = value;
        if (noted)
            changes_note_deletion(model, RECORD_TASK, task, &task->stored);
        g_hash_table_iter_remove(&iterator);
        task_discard(model, task);
    }
    return job_count_task_objects(job) == 0;
}

void job_remove(struct model *model, struct job *job)
{
    job->is_purged = true;
    if (job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            reservation_discard(model, reservation);
    delete_tasks(model, job, false, SIZE_MAX);
    if (job->is_unfinished)
        job_refresh(model, job);
    assert(!job->is_unfinished && !job->is_running && job->ready == 0 && job->pending == 0);
    retention_track(model, job, false);
    ANNOUNCE(model, job_removed, job);
    job_unindex(model, job);
    job_free(model, job);
}

int64_t purge_next_due_ms(const struct model *model, const struct retention *retention)
{
    const struct job *job = retention_first(model);
    if (!job)
        return NEVER;
    if (job->is_purged || retention_has_needless_env(job) || retention_first_over_quota(model))
        return model->now_ms;
    int64_t kept_ms = retention->keep_finished_ms;
    if (model->ended_tasks > retention->keep_finished_tasks)
        kept_ms = MIN(kept_ms, model->ended_jobs.count > 1 ? 0 : KEPT_IF_LAST_MS);
    if (model->bytes_to_purge > 0)
        kept_ms = MIN(kept_ms, KEPT_IF_FULL_MS);
    return kept_ms == NEVER ? NEVER : job->finished_at_ms + kept_ms;
}

static void count_freed(struct model *model, int64_t bytes)
{
    model->bytes_to_purge = MAX(model->bytes_to_purge - bytes, 0);
}

static void drop_env(struct model *model, struct job *job)
{
    job_drop_inherited_env(model, job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    retention_track(model, job, true);
}

static void purge(struct model *model, struct job *job, size_t most_changes)
{
    count_freed(model, job->stored_bytes);
    if (job->upload_held_in != QUOTA_UNCOUNTED)
        count_freed(model, upload_freed_with_holder(retention_upload_of(job)));
    reservation_release_all(model, job);
    job->is_purged = true;
    if (steps_purge(model, job, most_changes) && delete_tasks(model, job, true, most_changes)) {
        changes_note_deletion(model, RECORD_JOB, job, &job->stored);
        if (job->number + job_count_numbers(job) > model->last_number)
            numbers_keep_last(model);
        job_remove(model, job);
    } else {
        changes_note(model, RECORD_JOB, job, &job->stored);
        retention_track(model, job, true);
    }
}

void purge_advance(struct model *model, const struct retention *retention, size_t most_changes)
{
    while (purge_next_due_ms(model, retention) <= model->now_ms && changes_count(model) < most_changes) {
        struct job *first = retention_first(model);
        struct job *over_quota = retention_first_over_quota(model);
        if (first->is_purged)
            purge(model, first, most_changes);
        else if (retention_has_needless_env(first))
            drop_env(model, first);
        else
            purge(model, over_quota ? over_quota : first, most_changes);
        count_freed(model, shared_text_collect(model));
    }
}
