/* Forgets ended jobs, oldest first: when their time is up, when they hold too many tasks, and when their user or the
 * whole store needs the room. A large job is first marked, which hides it, and then loses its tasks over several
 * commits; a new leader finds the mark and carries on.
 *
 * A job that has succeeded loses its inherited environment at once, since a rerun would have no task to give it to. */
#include "service/model/task/reservation.h"
#include "service/model/transitions.h"

/* Whoever waits for a job must be able to read its end, however large it is and however full the store. */
enum { KEPT_IF_LAST_MS = 60000, KEPT_IF_FULL_MS = 2000 };

static bool has_needless_env(const struct job *job)
{
    return job->has_inherited_env && job_state(job) == JOB_SUCCEEDED;
}

/* What is due at once comes before the rest. */
static int64_t trim_order(const struct job *job)
{
    return job->is_purged ? -2 : has_needless_env(job) ? -1 : job->finished_at_ms;
}

static bool purged_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, ended), *second = CONTAINER_OF(other, struct job, ended);
    if (trim_order(first) != trim_order(second))
        return trim_order(first) < trim_order(second);
    return first->id.counter < second->id.counter;
}

static uint32_t task_objects(const struct job *job)
{
    return job->run ? g_hash_table_size(job->run->tasks) : 0;
}

void trim_track(struct model *model, struct job *job, bool ended)
{
    quota_count_job(job);
    if (heap_holds(&job->ended))
        model->ended_tasks -= 1 + (job->run ? job->run->retained : 0);
    if (!ended) {
        heap_remove(&model->ended_jobs, &job->ended, purged_before);
        return;
    }
    uint32_t records = MAX(task_objects(job), 1);
    if (job->run)
        job->run->retained = records - 1;
    model->ended_tasks += records;
    heap_place(&model->ended_jobs, &job->ended, purged_before);
}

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
    return task_objects(job) == 0;
}

void job_remove(struct model *model, struct job *job)
{
    job->is_purged = true;
    if (job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            reservation_discard(model, reservation);
    delete_tasks(model, job, false, SIZE_MAX);
    if (job->is_unfinished)
        job_settle(model, job);
    trim_track(model, job, false);
    ANNOUNCE(model, job_removed, job);
    job_unindex(model, job);
    job_free(model, job);
}

void model_make_room(struct model *model, int64_t bytes)
{
    model->bytes_to_forget = bytes;
}

int64_t trim_next_due_ms(const struct model *model, const struct retention *retention)
{
    const struct heap_link *first = heap_first(&model->ended_jobs);
    if (!first)
        return NEVER;
    const struct job *job = CONTAINER_OF(first, struct job, ended);
    if (trim_order(job) < 0 || quota_job_to_forget(model))
        return model->now_ms;
    int64_t kept_ms = retention->keep_finished_ms;
    if (model->ended_tasks > retention->keep_finished_tasks)
        kept_ms = MIN(kept_ms, model->ended_jobs.count > 1 ? 0 : KEPT_IF_LAST_MS);
    if (model->bytes_to_forget > 0)
        kept_ms = MIN(kept_ms, KEPT_IF_FULL_MS);
    return kept_ms == NEVER ? NEVER : job->finished_at_ms + kept_ms;
}

static void drop_env(struct model *model, struct job *job)
{
    job_drop_inherited_env(job);
    changes_note(model, RECORD_JOB, job, &job->stored);
    trim_track(model, job, true);
}

static void forget(struct model *model, struct job *job, size_t most_changes)
{
    model->bytes_to_forget = MAX(model->bytes_to_forget - job->stored_bytes, 0);
    reservation_release_all(model, job);
    job->is_purged = true;
    if (delete_tasks(model, job, true, most_changes)) {
        changes_note_deletion(model, RECORD_JOB, job, &job->stored);
        job_remove(model, job);
    } else {
        changes_note(model, RECORD_JOB, job, &job->stored);
        trim_track(model, job, true);
    }
}

void trim_jobs(struct model *model, const struct retention *retention, size_t most_changes)
{
    while (trim_next_due_ms(model, retention) <= model->now_ms && changes_count(model) < most_changes) {
        struct job *first = CONTAINER_OF(heap_first(&model->ended_jobs), struct job, ended);
        struct job *over_quota = quota_job_to_forget(model);
        if (first->is_purged)
            forget(model, first, most_changes);
        else if (has_needless_env(first))
            drop_env(model, first);
        else
            forget(model, over_quota ? over_quota : first, most_changes);
    }
}
