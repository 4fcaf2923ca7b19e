#include "service/model/job/idempotency.h"

#include <string.h>

#include "service/model/transitions.h"

enum { RECEIPT_KEPT_MS = 24 * 3600 * 1000 };
/* A receipt takes about 200 bytes. However small the quota, a client must be able to repeat what it has just sent. */
enum { QUOTA_BYTES_EACH = 1024, RECEIPTS_LEAST = 1000 };
enum { TAG_DIGEST = 1, TAG_FIRST_JOB, TAG_JOB_COUNT, TAG_EXPIRES_AT };

/* A user's name has no colon, so no two pairs give one name. */
static char *name_of(const char *user, const char *key)
{
    return g_strconcat(user, ":", key, NULL);
}

static bool expires_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct receipt, by_expiry)->expires_at_ms <
           CONTAINER_OF(other, struct receipt, by_expiry)->expires_at_ms;
}

static bool was_made_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct receipt *first = CONTAINER_OF(one, struct receipt, in_quota);
    const struct receipt *second = CONTAINER_OF(other, struct receipt, in_quota);
    if (first->expires_at_ms != second->expires_at_ms)
        return first->expires_at_ms < second->expires_at_ms;
    return first->first_job.counter < second->first_job.counter;
}

const struct receipt *receipt_find(const struct model *model, const char *user, const char *key)
{
    g_autofree char *name = name_of(user, key);
    const struct receipt *receipt = g_hash_table_lookup(model->receipts, name);
    return receipt && receipt->expires_at_ms > model->now_ms ? receipt : NULL;
}

static struct receipt *keep(struct model *model, const char *name, const struct receipt *given, int64_t expires_at_ms)
{
    struct receipt *receipt = g_hash_table_lookup(model->receipts, name);
    if (!receipt) {
        receipt = g_new0(struct receipt, 1);
        receipt->name = g_strdup(name);
        g_autofree char *user = g_strndup(name, strcspn(name, ":"));
        receipt->quota = quota_acquire(model, user);
        g_hash_table_insert(model->receipts, receipt->name, receipt);
    }
    memcpy(receipt->digest, given->digest, sizeof receipt->digest);
    receipt->first_job = given->first_job;
    receipt->job_count = given->job_count;
    receipt->expires_at_ms = expires_at_ms;
    heap_place(&model->receipt_expiries, &receipt->by_expiry, expires_before);
    heap_place(&receipt->quota->receipts, &receipt->in_quota, was_made_before);
    return receipt;
}

void receipt_free(gpointer receipt)
{
    g_free(((struct receipt *)receipt)->name);
    g_free(receipt);
}

static void erase(struct model *model, const char *key)
{
    struct receipt *receipt = g_hash_table_lookup(model->receipts, key);
    if (!receipt)
        return;
    heap_remove(&model->receipt_expiries, &receipt->by_expiry, expires_before);
    heap_remove(&receipt->quota->receipts, &receipt->in_quota, was_made_before);
    quota_release(model, receipt->quota);
    g_hash_table_remove(model->receipts, key);
}

static void forget(struct model *model, struct receipt *receipt)
{
    changes_note_deletion(model, RECORD_RECEIPT, receipt, &receipt->stored);
    erase(model, receipt->name);
}

void receipt_put(struct model *model, const char *user, const char *key, const struct receipt *receipt,
                 int64_t quota_bytes)
{
    g_autofree char *name = name_of(user, key);
    struct receipt *kept = keep(model, name, receipt, model->now_ms + RECEIPT_KEPT_MS);
    changes_note(model, RECORD_RECEIPT, kept, &kept->stored);
    const struct heap *receipts = &kept->quota->receipts;
    if (receipts->count > MAX(quota_bytes / QUOTA_BYTES_EACH, RECEIPTS_LEAST))
        forget(model, CONTAINER_OF(heap_first(receipts), struct receipt, in_quota));
}

int64_t receipt_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->receipt_expiries);
    return first ? CONTAINER_OF(first, struct receipt, by_expiry)->expires_at_ms : NEVER;
}

void receipt_expire(struct model *model, size_t most_changes)
{
    while (receipt_next_due_ms(model) <= model->now_ms && record_changes_count(model) < most_changes)
        forget(model, CONTAINER_OF(heap_first(&model->receipt_expiries), struct receipt, by_expiry));
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct receipt *)object)->name);
}

static void encode(GString *out, const void *object)
{
    const struct receipt *receipt = object;
    char job[ID_TEXT_SIZE];
    codec_put_bytes(out, TAG_DIGEST, receipt->digest, sizeof receipt->digest);
    codec_put_text(out, TAG_FIRST_JOB, id_format(receipt->first_job, job));
    codec_put_number(out, TAG_JOB_COUNT, receipt->job_count);
    codec_put_number(out, TAG_EXPIRES_AT, receipt->expires_at_ms);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct receipt read = {0};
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
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(model->receipts), compare_names);
    for (const GList *name = names; name; name = name->next)
        visit(context, g_hash_table_lookup(model->receipts, name->data));
}

const struct record_type RECEIPT_RECORD = {"receipts", write_key, encode, apply, erase, each};
