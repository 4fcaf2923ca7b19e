#include "service/model/job/retention.h"

#include <limits.h>

#include "service/model/user/upload.h"

/* What Redis takes for each, apart from texts. */
enum { ATTEMPT_BYTES = 100, DEPENDENCY_BYTES = 24 };

static int64_t list_bytes(const char *const *texts)
{
    int64_t bytes = 0;
    for (; texts && *texts; texts++)
        bytes += quota_text_bytes(*texts);
    return bytes;
}

/* These two count what is only in memory as well, as it may be far more than the record. */
static int64_t pairing_bytes(uint32_t count)
{
    return 2 * (int64_t)count / CHAR_BIT;
}

static int64_t sweep_bytes(const struct job_spec *spec)
{
    struct error ignored;
    g_autofree struct indices *indices = spec->details.indices ? indices_parse(spec->details.indices, &ignored) : NULL;
    return (int64_t)indices_bytes(indices) + (job_spec_count_each(spec) > 0 ? pairing_bytes(spec->settings.count) : 0);
}

static int64_t spec_bytes_without_details(const struct job_spec *spec)
{
    int64_t bytes = QUOTA_RECORD_BYTES + (int64_t)spec->after_count * DEPENDENCY_BYTES + sweep_bytes(spec);
    for (size_t index = 0; index < spec->constraint_count; index++)
        bytes += quota_text_bytes(spec->constraints[index].label) + list_bytes(spec->constraints[index].values);
    return bytes + (spec->rerun_of ? spec->settings.count / CHAR_BIT : 0);
}

int64_t job_spec_whole_bytes(const struct job_spec *spec)
{
    return spec_bytes_without_details(spec) + fields_text_bytes(&JOB_FIELDS, JOB_DETAILS, &spec->details);
}

/* Once for all of the specs that name it. */
static int64_t added_upload_bytes(const struct model *model, const struct job_spec *spec, GHashTable **counted)
{
    struct upload *upload = upload_find(model, spec->user, spec->details.upload);
    *counted = *counted ? *counted : g_hash_table_new(NULL, NULL);
    return upload && g_hash_table_add(*counted, upload) ? upload_added_bytes(upload, upload->size_bytes) : 0;
}

int64_t job_specs_added_bytes(const struct model *model, const struct job_spec *specs, size_t count)
{
    g_autoptr(GHashTable) coming = NULL, uploads = NULL;
    int64_t bytes = 0;
    for (const struct job_spec *spec = specs; spec < specs + count; spec++) {
        int64_t details_bytes = fields_text_bytes(&JOB_FIELDS, JOB_DETAILS, &spec->details);
        if (details_bytes >= PACKED_SHARED_BYTES_MIN) {
            if (!coming)
                coming = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
            g_autoptr(GString) encoded = g_string_sized_new((gsize)details_bytes);
            job_details_encode(encoded, &spec->details);
            details_bytes = packed_added_bytes(model, spec->user, bytes_of(encoded), coming);
        }
        bytes += spec_bytes_without_details(spec) + details_bytes;
        if (spec->details.upload)
            bytes += added_upload_bytes(model, spec, &uploads);
    }
    return bytes;
}

static int64_t record_bytes(const struct job *job, int64_t (*details_bytes)(const struct packed_details *))
{
    int64_t bytes = QUOTA_RECORD_BYTES + details_bytes(&job->details) + (int64_t)job->request->encoded->len;
    bytes += job_dependencies(job) ? (int64_t)job_dependencies(job)->count * DEPENDENCY_BYTES : 0;
    bytes += job_rerun(job) ? job_rerun(job)->bits / CHAR_BIT : 0;
    bytes += (int64_t)indices_bytes(job_indices(job)) + (job_pairing(job) ? pairing_bytes(job->settings.count) : 0);
    for (guint index = 0; index < service_count_earlier(job); index++) {
        const struct revision *revision = service_earlier(job, index);
        bytes += details_bytes(&revision->details) + (int64_t)revision->request->encoded->len;
    }
    return bytes;
}

int64_t job_whole_bytes(const struct job *job)
{
    return record_bytes(job, packed_whole_bytes);
}

static int64_t job_bytes(const struct job *job)
{
    return record_bytes(job, packed_own_bytes) + (job_steps(job) ? job_steps(job)->bytes : 0) +
           (job->run ? job->run->kept_attempts * ATTEMPT_BYTES + job->run->tail_bytes : 0);
}

struct upload *retention_upload_of(const struct job *job)
{
    GHashTable *uploads = job->account->quota->uploads;
    const char *digest = uploads ? job_upload(job) : NULL;
    return digest ? g_hash_table_lookup(uploads, digest) : NULL;
}

static void hold_upload(struct job *job, enum quota_part part)
{
    struct upload *upload = part != job->upload_held_in ? retention_upload_of(job) : NULL;
    if (!upload)
        return;
    upload_move_holder(upload, job->upload_held_in, part);
    job->upload_held_in = (uint8_t)part;
}

static void count_what_it_shares(struct job *job)
{
    enum quota_part part = job->is_purged ? QUOTA_UNCOUNTED : job->is_unfinished ? QUOTA_ACTIVE : QUOTA_ENDED;
    hold_upload(job, part);
    packed_count_in(&job->details, part);
    for (guint index = 0; index < service_count_earlier(job); index++)
        packed_count_in(&service_earlier(job, index)->details, part);
}

static bool ended_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, in_quota);
    const struct job *second = CONTAINER_OF(other, struct job, in_quota);
    if (first->finished_at_ms != second->finished_at_ms)
        return first->finished_at_ms < second->finished_at_ms;
    return first->id.counter < second->id.counter;
}

void retention_count_bytes(struct job *job)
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
    count_what_it_shares(job);
    quota_recheck(quota);
}

bool retention_has_needless_env(const struct job *job)
{
    return job->has_inherited_env && job_state(job) == JOB_SUCCEEDED;
}

/* What is due at once comes before the rest. */
static int64_t purge_order(const struct job *job)
{
    return job->is_purged ? -2 : retention_has_needless_env(job) ? -1 : job->finished_at_ms;
}

static bool purged_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job *first = CONTAINER_OF(one, struct job, ended), *second = CONTAINER_OF(other, struct job, ended);
    if (purge_order(first) != purge_order(second))
        return purge_order(first) < purge_order(second);
    return first->id.counter < second->id.counter;
}

void retention_track(struct model *model, struct job *job, bool ended)
{
    retention_count_bytes(job);
    if (heap_holds(&job->ended))
        model->ended_tasks -= 1 + (job->run ? job->run->retained : 0);
    if (!ended) {
        heap_remove(&model->ended_jobs, &job->ended, purged_before);
        return;
    }
    uint32_t records = MAX(job_count_task_objects(job), 1);
    if (job->run)
        job->run->retained = records - 1;
    model->ended_tasks += records;
    heap_place(&model->ended_jobs, &job->ended, purged_before);
}

struct job *retention_first(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->ended_jobs);
    return first ? CONTAINER_OF(first, struct job, ended) : NULL;
}

struct job *retention_first_over_quota(const struct model *model)
{
    const struct quota *quota = quota_first_over_limit(model);
    return quota ? CONTAINER_OF(heap_first(&quota->ended_jobs), struct job, in_quota) : NULL;
}
