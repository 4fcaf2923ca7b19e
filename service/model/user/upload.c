#include "service/model/user/upload.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"
#include "service/model/core/changes.h"
#include "service/model/core/texts.h"

enum { TAG_SIZE = 1, TAG_PARTS, TAG_WAITS_UNTIL };
enum { TAG_PART_BYTES = 1 };

struct upload_part {
    const struct upload *upload; /* good while the part is noted as changed */
    int64_t number;
    struct stored stored;
    size_t length;
    char data[];
};

static void upload_free(gpointer pointer)
{
    struct upload *upload = pointer;
    g_free(upload->key);
    g_free(upload);
}

GTree *upload_tree_create(void)
{
    return texts_tree_create(NULL, upload_free);
}

struct upload *upload_find(const struct model *model, const char *user, const char *digest)
{
    const struct quota *quota = g_hash_table_lookup(model->quotas, user);
    return quota && quota->uploads ? g_hash_table_lookup(quota->uploads, digest) : NULL;
}

bool upload_is_whole(const struct upload *upload)
{
    return upload->parts == upload_part_count(upload->size_bytes);
}

/* ---- What keeps it, and what it costs */

static bool is_held(const struct upload *upload)
{
    return upload->holders[QUOTA_ACTIVE] || upload->holders[QUOTA_ENDED];
}

static bool is_active(const struct upload *upload)
{
    return upload->holders[QUOTA_ACTIVE] || upload->waits_until_ms;
}

static int64_t stored_bytes(int64_t size_bytes)
{
    return size_bytes + QUOTA_RECORD_BYTES * (1 + upload_part_count(size_bytes));
}

int64_t upload_added_bytes(const struct upload *upload, int64_t size_bytes)
{
    return upload && is_active(upload) ? 0 : stored_bytes(size_bytes);
}

int64_t upload_freed_with_holder(const struct upload *upload)
{
    return !is_active(upload) && upload->holders[QUOTA_ENDED] == 1 ? stored_bytes(upload->size_bytes) : 0;
}

static bool is_due_sooner(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct upload, due)->waits_until_ms <
           CONTAINER_OF(other, struct upload, due)->waits_until_ms;
}

static void add_to_quota(const struct upload *upload, int times)
{
    if (is_active(upload))
        upload->quota->active_bytes += times * stored_bytes(upload->size_bytes);
    else if (is_held(upload))
        upload->quota->ended_bytes += times * stored_bytes(upload->size_bytes);
}

/* Every change of its size, its holders or its wait stands between these two. */
static void uncount(struct upload *upload)
{
    add_to_quota(upload, -1);
    heap_remove(&upload->model->due_uploads, &upload->due, is_due_sooner);
}

static void count(struct upload *upload)
{
    add_to_quota(upload, 1);
    if (upload->waits_until_ms || !is_held(upload))
        heap_place(&upload->model->due_uploads, &upload->due, is_due_sooner);
}

void upload_move_holder(struct upload *upload, enum quota_part from, enum quota_part to)
{
    assert(from == QUOTA_UNCOUNTED || upload->holders[from] > 0);
    uncount(upload);
    upload->holders[from] -= from != QUOTA_UNCOUNTED;
    upload->holders[to] += to != QUOTA_UNCOUNTED;
    count(upload);
}

static void wait_until(struct upload *upload, int64_t wall_ms)
{
    uncount(upload);
    upload->waits_until_ms = wall_ms;
    count(upload);
    changes_note(upload->model, RECORD_UPLOAD, upload, &upload->stored);
}

/* ---- Its life */

static struct upload *add(struct model *model, const char *user, const char *digest)
{
    struct upload *upload = g_new(struct upload, 1);
    struct quota *quota = quota_acquire(model, user);
    *upload = (struct upload){g_strconcat(digest, "/", user, NULL), .model = model, .quota = quota};
    g_strlcpy(upload->digest, digest, sizeof upload->digest);
    if (!quota->uploads)
        quota->uploads = g_hash_table_new(text_hash, g_str_equal);
    g_hash_table_insert(quota->uploads, upload->digest, upload);
    g_tree_insert(model->uploads, upload->key, upload);
    return upload;
}

static void discard(struct model *model, struct upload *upload)
{
    assert(!is_held(upload));
    uncount(upload);
    g_hash_table_remove(upload->quota->uploads, upload->digest);
    quota_recheck(upload->quota);
    quota_release(model, upload->quota);
    g_tree_remove(model->uploads, upload->key);
}

struct upload *upload_offer(struct model *model, const char *user, const char *digest, int64_t size_bytes)
{
    struct upload *upload = upload_find(model, user, digest);
    if (!upload) {
        upload = add(model, user, digest);
        upload->size_bytes = size_bytes;
    }
    wait_until(upload, model->now_ms + UPLOAD_WAIT_MS);
    return upload;
}

void upload_add_part(struct upload *upload, struct bytes bytes)
{
    assert(!upload_is_whole(upload) && (int64_t)bytes.length == upload_part_bytes(upload->size_bytes, upload->parts));
    struct upload_part *part = g_malloc(sizeof *part + bytes.length);
    *part = (struct upload_part){upload, upload->parts++, .length = bytes.length};
    memcpy(part->data, bytes.data, bytes.length);
    g_queue_push_tail(&upload->model->upload_parts, part);
    changes_note(upload->model, RECORD_UPLOAD_PART, part, &part->stored);
    wait_until(upload, upload->model->now_ms + UPLOAD_WAIT_MS);
}

void upload_claim(struct upload *upload)
{
    if (upload->waits_until_ms)
        wait_until(upload, 0);
}

static void delete_with_parts(struct model *model, struct upload *upload)
{
    for (const GList *item = model->upload_parts.head; item; item = item->next) {
        struct upload_part *part = item->data;
        if (part->stored.position && part->upload == upload)
            changes_note_deletion(model, RECORD_UPLOAD_PART, part, &part->stored);
    }
    for (struct upload_part part = {upload}; part.number < upload->parts; part.number++)
        changes_note_deletion(model, RECORD_UPLOAD_PART, &part, &part.stored);
    changes_note_deletion(model, RECORD_UPLOAD, upload, &upload->stored);
    discard(model, upload);
}

static bool has_committed_part(const struct model *model)
{
    const GList *oldest = model->upload_parts.head;
    return oldest && !((const struct upload_part *)oldest->data)->stored.position;
}

static struct upload *first_due(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->due_uploads);
    return first ? CONTAINER_OF(first, struct upload, due) : NULL;
}

int64_t upload_next_due_ms(const struct model *model)
{
    if (has_committed_part(model))
        return model->now_ms;
    return first_due(model) ? MAX(first_due(model)->waits_until_ms, model->now_ms) : NEVER;
}

void upload_advance(struct model *model, size_t most_changes)
{
    while (has_committed_part(model))
        g_free(g_queue_pop_head(&model->upload_parts));
    for (struct upload *upload; (upload = first_due(model)) && upload->waits_until_ms <= model->now_ms &&
                                changes_count(model) < most_changes;) {
        if (is_held(upload))
            wait_until(upload, 0);
        else
            delete_with_parts(model, upload);
    }
}

/* ---- Records */

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct upload *)object)->key);
}

static void encode(GString *out, const void *object)
{
    const struct upload *upload = object;
    codec_put_number(out, TAG_SIZE, upload->size_bytes);
    codec_put_number(out, TAG_PARTS, upload->parts);
    codec_put_unless(out, TAG_WAITS_UNTIL, upload->waits_until_ms, 0);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct upload read = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_SIZE)
            read.size_bytes = codec_number(&field, 1, INT32_MAX);
        else if (field.tag == TAG_PARTS)
            read.parts = codec_number(&field, 0, INT32_MAX);
        else if (field.tag == TAG_WAITS_UNTIL)
            read.waits_until_ms = record_time(&field);
    }
    g_strlcpy(read.digest, key, sizeof read.digest);
    if (field.damaged || read.size_bytes == 0 || read.parts > upload_part_count(read.size_bytes) ||
        !upload_is_digest(read.digest) || key[UPLOAD_DIGEST_LENGTH] != '/')
        return false;
    struct upload *upload = g_tree_lookup(model->uploads, key);
    upload = upload ? upload : add(model, key + UPLOAD_DIGEST_LENGTH + 1, read.digest);
    uncount(upload);
    upload->size_bytes = read.size_bytes;
    upload->parts = read.parts;
    upload->waits_until_ms = read.waits_until_ms;
    count(upload);
    return true;
}

static void erase(struct model *model, const char *key)
{
    struct upload *upload = g_tree_lookup(model->uploads, key);
    if (upload && !is_held(upload))
        discard(model, upload);
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->uploads, visit, context);
}

const struct record_type UPLOAD_RECORD = {"uploads", write_key, encode, apply, erase, each};

char *upload_part_key(const struct upload *upload, int64_t part)
{
    return g_strdup_printf("%s/%" PRId64, upload->key, part);
}

struct bytes upload_part_of_record(struct bytes value)
{
    for (struct codec_reader field = codec_read(value); codec_next(&field);)
        if (field.tag == TAG_PART_BYTES)
            return field.bytes;
    return (struct bytes){"", 0};
}

int64_t upload_count_parts_of_record(struct bytes value)
{
    for (struct codec_reader field = codec_read(value); codec_next(&field);)
        if (field.tag == TAG_PARTS)
            return codec_number(&field, 0, upload_part_count(INT32_MAX));
    return 0;
}

static void write_part_key(GString *out, const void *object)
{
    const struct upload_part *part = object;
    g_autofree char *key = upload_part_key(part->upload, part->number);
    g_string_append(out, key);
}

static void encode_part(GString *out, const void *object)
{
    const struct upload_part *part = object;
    codec_put_bytes(out, TAG_PART_BYTES, part->data, part->length);
}

static bool drop_part(G_GNUC_UNUSED struct model *model, G_GNUC_UNUSED const char *key,
                      G_GNUC_UNUSED struct bytes value)
{
    return true;
}

static void no_part(G_GNUC_UNUSED struct model *model, G_GNUC_UNUSED object_visitor *visit, G_GNUC_UNUSED void *context)
{
}

const struct record_type UPLOAD_PART_RECORD = {"upload_parts", write_part_key, encode_part, drop_part, NULL, no_part};
