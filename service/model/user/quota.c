#include "service/model/user/quota.h"

#include <limits.h>
#include <string.h>

#include "service/model/transitions.h"

/* What Redis takes for each, apart from texts. */
enum { RECORD_BYTES = 160, ATTEMPT_BYTES = 100, DEPENDENCY_BYTES = 24, TEXT_BYTES = 3 };

static int64_t text_bytes(const char *text)
{
    return text ? (int64_t)strlen(text) + TEXT_BYTES : 0;
}

static int64_t list_bytes(const char *const *texts)
{
    int64_t bytes = 0;
    for (; texts && *texts; texts++)
        bytes += text_bytes(*texts);
    return bytes;
}

int64_t job_spec_stored_bytes(const struct job_spec *spec)
{
    int64_t bytes = RECORD_BYTES + fields_text_bytes(&JOB_FIELDS, JOB_DETAILS, &spec->details) +
                    (int64_t)spec->after_count * DEPENDENCY_BYTES;
    for (size_t index = 0; index < spec->constraint_count; index++)
        bytes += text_bytes(spec->constraints[index].label) + list_bytes(spec->constraints[index].values);
    return bytes + (spec->rerun_of ? spec->settings.count / CHAR_BIT : 0);
}

int64_t schedule_stored_bytes(const struct schedule_settings *settings)
{
    return RECORD_BYTES + text_bytes(settings->jobs) + text_bytes(settings->cron);
}

static int64_t revision_bytes(const struct revision *revision)
{
    return (int64_t)(g_bytes_get_size(revision->details) + revision->request->encoded->len);
}

static int64_t extras_bytes(const struct job_extras *extras)
{
    int64_t bytes = extras->dependencies ? (int64_t)extras->dependencies->count * DEPENDENCY_BYTES : 0;
    bytes += extras->rerun ? extras->rerun->bits / CHAR_BIT : 0;
    for (guint index = 0; extras->service && index < extras->service->earlier->len; index++)
        bytes += revision_bytes(&g_array_index(extras->service->earlier, struct revision, index));
    return bytes;
}

int64_t job_record_bytes(const struct job *job)
{
    int64_t bytes = RECORD_BYTES + job->details_length + (int64_t)job->request->encoded->len;
    return bytes + (job->extras ? extras_bytes(job->extras) : 0);
}

static int64_t job_bytes(const struct job *job)
{
    return job_record_bytes(job) + (job->run ? job->run->kept_attempts * ATTEMPT_BYTES : 0);
}

struct quota *quota_acquire(struct model *model, const char *user)
{
    struct quota *quota = g_hash_table_lookup(model->quotas, user);
    if (!quota) {
        quota = g_new0(struct quota, 1);
        quota->user = g_strdup(user);
        g_hash_table_insert(model->quotas, quota->user, quota);
    }
    quota->references++;
    return quota;
}

void quota_release(struct model *model, struct quota *quota)
{
    if (--quota->references == 0)
        g_hash_table_remove(model->quotas, quota->user);
}

void quota_free(gpointer pointer)
{
    struct quota *quota = pointer;
    list_remove(&quota->over_limit);
    heap_release(&quota->ended_jobs);
    heap_release(&quota->idempotency_records);
    g_free(quota->user);
    g_free(quota);
}

static bool ended_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, in_quota);
    const struct job *second = CONTAINER_OF(other, struct job, in_quota);
    if (first->finished_at_ms != second->finished_at_ms)
        return first->finished_at_ms < second->finished_at_ms;
    return first->id.counter < second->id.counter;
}

static bool is_over_limit(const struct quota *quota)
{
    return quota->ended_jobs.count > 0 && quota->active_bytes + quota->ended_bytes > quota->limit_bytes;
}

void quota_count_job(struct job *job)
{
    struct quota *quota = job->account->quota;
    *(heap_holds(&job->in_quota) ? &quota->ended_bytes : &quota->active_bytes) -= job->stored_bytes;
    job->stored_bytes = job->is_purged ? 0 : job_bytes(job);
    if (job->is_unfinished || job->is_purged) {
        heap_remove(&quota->ended_jobs, &job->in_quota, ended_before);
        quota->active_bytes += job->stored_bytes;
    } else {
        heap_place(&quota->ended_jobs, &job->in_quota, ended_before);
        quota->ended_bytes += job->stored_bytes;
    }
    if (!is_over_limit(quota))
        list_remove(&quota->over_limit);
}

void quota_count_schedule(struct model *model, const struct schedule_settings *settings, int times)
{
    struct quota *quota =
        times > 0 ? quota_acquire(model, settings->user) : g_hash_table_lookup(model->quotas, settings->user);
    quota->active_bytes += times * schedule_stored_bytes(settings);
    if (!is_over_limit(quota))
        list_remove(&quota->over_limit);
    if (times < 0)
        quota_release(model, quota);
}

int64_t quota_active_bytes(const struct model *model, const char *user)
{
    const struct quota *quota = g_hash_table_lookup(model->quotas, user);
    return quota ? quota->active_bytes : 0;
}

void quota_enforce(struct model *model, const char *user, int64_t limit_bytes)
{
    struct quota *quota = g_hash_table_lookup(model->quotas, user);
    if (!quota)
        return;
    quota->limit_bytes = limit_bytes;
    list_remove(&quota->over_limit);
    if (is_over_limit(quota))
        list_append(&model->over_quota, &quota->over_limit);
}

struct job *quota_job_to_forget(const struct model *model)
{
    if (list_is_empty(&model->over_quota))
        return NULL;
    const struct quota *quota = CONTAINER_OF(model->over_quota.next, struct quota, over_limit);
    return CONTAINER_OF(heap_first(&quota->ended_jobs), struct job, in_quota);
}
