#include "service/model/user/idempotency.h"

#include <string.h>

#include "service/model/core/changes.h"

enum { IDEMPOTENCY_KEPT_MS = 24 * 3600 * 1000 };
/* A record takes about 200 bytes. However small the quota, a client must be able to repeat what it has just sent. */
enum { QUOTA_BYTES_EACH = 1024, RECORDS_LEAST = 1000 };
enum { TAG_DIGEST = 1, TAG_FIRST_JOB, TAG_JOB_COUNT, TAG_EXPIRES_AT };

/* A user's name has no colon, so no two pairs give one name. */
static char *name_of(const char *user, const char *key)
{
    return g_strconcat(user, ":", key, NULL);
}

static bool expires_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct idempotency_record, by_expiry)->expires_at_ms <
           CONTAINER_OF(other, struct idempotency_record, by_expiry)->expires_at_ms;
}

static bool was_made_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct idempotency_record *first = CONTAINER_OF(one, struct idempotency_record, in_quota);
    const struct idempotency_record *second = CONTAINER_OF(other, struct idempotency_record, in_quota);
    if (first->expires_at_ms != second->expires_at_ms)
        return first->expires_at_ms < second->expires_at_ms;
    return first->first_job.counter < second->first_job.counter;
}

const struct idempotency_record *idempotency_find(const struct model *model, const char *user, const char *key)
{
    g_autofree char *name = name_of(user, key);
    const struct idempotency_record *record = g_hash_table_lookup(model->idempotency_records, name);
    return record && record->expires_at_ms > model->now_ms ? record : NULL;
}

static struct idempotency_record *keep(struct model *model, const char *name, const struct idempotency_record *given,
                                       int64_t expires_at_ms)
{
    struct idempotency_record *record = g_hash_table_lookup(model->idempotency_records, name);
    if (!record) {
        record = g_new0(struct idempotency_record, 1);
        record->name = g_strdup(name);
        g_autofree char *user = g_strndup(name, strcspn(name, ":"));
        record->quota = quota_acquire(model, user);
        g_hash_table_insert(model->idempotency_records, record->name, record);
    }
    memcpy(record->digest, given->digest, sizeof record->digest);
    record->first_job = given->first_job;
    record->job_count = given->job_count;
    record->expires_at_ms = expires_at_ms;
    heap_place(&model->idempotency_expiries, &record->by_expiry, expires_before);
    heap_place(&record->quota->idempotency_records, &record->in_quota, was_made_before);
    return record;
}

void idempotency_free(gpointer record)
{
    g_free(((struct idempotency_record *)record)->name);
    g_free(record);
}

static void erase(struct model *model, const char *key)
{
    struct idempotency_record *record = g_hash_table_lookup(model->idempotency_records, key);
    if (!record)
        return;
    heap_remove(&model->idempotency_expiries, &record->by_expiry, expires_before);
    heap_remove(&record->quota->idempotency_records, &record->in_quota, was_made_before);
    quota_release(model, record->quota);
    g_hash_table_remove(model->idempotency_records, key);
}

static void forget(struct model *model, struct idempotency_record *record)
{
    changes_note_deletion(model, RECORD_IDEMPOTENCY, record, &record->stored);
    erase(model, record->name);
}

void idempotency_put(struct model *model, const char *user, const char *key, const struct idempotency_record *record,
                     int64_t quota_bytes)
{
    g_autofree char *name = name_of(user, key);
    struct idempotency_record *kept = keep(model, name, record, model->now_ms + IDEMPOTENCY_KEPT_MS);
    changes_note(model, RECORD_IDEMPOTENCY, kept, &kept->stored);
    const struct heap *records = &kept->quota->idempotency_records;
    if (records->count > MAX(quota_bytes / QUOTA_BYTES_EACH, RECORDS_LEAST))
        forget(model, CONTAINER_OF(heap_first(records), struct idempotency_record, in_quota));
}

int64_t idempotency_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->idempotency_expiries);
    return first ? CONTAINER_OF(first, struct idempotency_record, by_expiry)->expires_at_ms : NEVER;
}

void idempotency_expire(struct model *model, size_t most_changes)
{
    while (idempotency_next_due_ms(model) <= model->now_ms && changes_count(model) < most_changes)
        forget(model, CONTAINER_OF(heap_first(&model->idempotency_expiries), struct idempotency_record, by_expiry));
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct idempotency_record *)object)->name);
}

static void encode(GString *out, const void *object)
{
    const struct idempotency_record *record = object;
    char job[ID_TEXT_SIZE];
    codec_put_bytes(out, TAG_DIGEST, record->digest, sizeof record->digest);
    codec_put_text(out, TAG_FIRST_JOB, id_format(record->first_job, job));
    codec_put_number(out, TAG_JOB_COUNT, record->job_count);
    codec_put_number(out, TAG_EXPIRES_AT, record->expires_at_ms);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct idempotency_record read = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_DIGEST && field.bytes.length == sizeof read.digest)
            memcpy(read.digest, field.bytes.data, sizeof read.digest);
        else if (field.tag == TAG_FIRST_JOB && !id_parse(codec_text(&field), &read.first_job))
            return false;
        else if (field.tag == TAG_JOB_COUNT)
            read.job_count = (uint32_t)codec_number(&field, 0, JOB_COUNT_MAX);
        else if (field.tag == TAG_EXPIRES_AT)
            read.expires_at_ms = record_time(&field);
    }
    if (!field.damaged)
        keep(model, key, &read, read.expires_at_ms);
    return !field.damaged;
}

static gint compare_names(gconstpointer one, gconstpointer other)
{
    return strcmp(one, other);
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(model->idempotency_records), compare_names);
    for (const GList *name = names; name; name = name->next)
        visit(context, g_hash_table_lookup(model->idempotency_records, name->data));
}

const struct record_type IDEMPOTENCY_RECORD = {"receipts", write_key, encode, apply, erase, each};
