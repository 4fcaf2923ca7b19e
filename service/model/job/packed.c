#include "service/model/job/packed.h"

#include <assert.h>
#include <string.h>

enum { TAG_TEXT_ID = 0, TEXT_ID_BYTES = 2 + sizeof(struct shared_text_id) /* with its tag and length */ };
/* Far more than there are kinds of detail. */
enum { TEXTS_MAX = 128 };

struct run {
    unsigned tag;
    struct bytes fields;
};

/* Takes the first run off `rest`. False at the end, or where `rest` is damaged. */
static bool take_run(struct bytes *rest, struct run *run)
{
    struct codec_reader field = codec_read(*rest);
    if (!codec_next(&field))
        return false;
    *run = (struct run){field.tag, *rest};
    do
        *rest = field.rest;
    while (codec_next(&field) && field.tag == run->tag);
    run->fields.length -= rest->length;
    return true;
}

static unsigned tag_of(const struct shared_text *text)
{
    struct codec_reader field = codec_read(shared_text_bytes(text));
    codec_next(&field);
    return field.tag;
}

/* Copies the fields, and holds the texts. */
static struct packed_details assemble(struct shared_text *const *texts, uint16_t text_count, struct bytes fields)
{
    struct packed_details packed = {g_malloc(text_count * sizeof(struct shared_text *) + fields.length),
                                    (uint32_t)fields.length, text_count, QUOTA_UNCOUNTED};
    for (uint16_t index = 0; index < text_count; index++)
        packed.texts[index] = shared_text_hold(texts[index]);
    if (fields.length > 0)
        memcpy(packed.texts + text_count, fields.data, fields.length);
    return packed;
}

static void append_run(GString *out, struct run run)
{
    g_string_append_len(out, run.fields.data, (gssize)run.fields.length);
}

struct packed_details packed_create_unshared(struct bytes encoded)
{
    return assemble(NULL, 0, encoded);
}

struct packed_details packed_create(struct model *model, const char *user, struct bytes encoded)
{
    if (encoded.length < PACKED_SHARED_BYTES_MIN)
        return packed_create_unshared(encoded);
    struct shared_text *texts[TEXTS_MAX];
    uint16_t count = 0;
    g_autoptr(GString) fields = g_string_new(NULL);
    for (struct run run; take_run(&encoded, &run);) {
        assert(run.tag != TAG_TEXT_ID && count < TEXTS_MAX);
        if (run.fields.length >= PACKED_SHARED_BYTES_MIN)
            texts[count++] = shared_text_intern(model, user, run.fields);
        else
            append_run(fields, run);
    }
    return assemble(texts, count, bytes_of(fields));
}

struct packed_details packed_without(const struct packed_details *packed, unsigned tag)
{
    struct shared_text *texts[TEXTS_MAX];
    uint16_t count = 0;
    for (uint16_t index = 0; index < packed->text_count; index++)
        if (tag_of(packed->texts[index]) != tag)
            texts[count++] = packed->texts[index];
    g_autoptr(GString) fields = g_string_new(NULL);
    struct bytes rest = packed_inline(packed);
    for (struct run run; take_run(&rest, &run);)
        if (run.tag != tag)
            append_run(fields, run);
    return assemble(texts, count, bytes_of(fields));
}

void packed_release(struct model *model, struct packed_details *packed)
{
    packed_count_in(packed, QUOTA_UNCOUNTED);
    for (uint16_t index = 0; index < packed->text_count; index++)
        shared_text_release(model, packed->texts[index]);
    g_free((void *)packed->texts);
    *packed = (struct packed_details){0};
}

struct bytes packed_inline(const struct packed_details *packed)
{
    return (struct bytes){packed->texts ? (const char *)(packed->texts + packed->text_count) : "",
                          packed->inline_length};
}

struct bytes packed_find(const struct packed_details *packed, unsigned tag)
{
    /* Backwards, since the last of a tag is the one that decoding keeps. */
    for (uint16_t index = packed->text_count; index-- > 0;)
        if (tag_of(packed->texts[index]) == tag)
            return shared_text_bytes(packed->texts[index]);
    return packed_inline(packed);
}

void packed_count_in(struct packed_details *packed, enum quota_part part)
{
    for (uint16_t index = 0; part != packed->counted_in && index < packed->text_count; index++)
        shared_text_move_holder(packed->texts[index], packed->counted_in, part);
    packed->counted_in = (uint8_t)part;
}

int64_t packed_own_bytes(const struct packed_details *packed)
{
    return packed->inline_length + (int64_t)packed->text_count * TEXT_ID_BYTES;
}

int64_t packed_whole_bytes(const struct packed_details *packed)
{
    size_t bytes = packed->inline_length;
    for (uint16_t index = 0; index < packed->text_count; index++)
        bytes += packed->texts[index]->length;
    return (int64_t)bytes;
}

/* A text that only ended jobs hold counts as a new one would: it can no longer be purged to make room. */
static int64_t text_added_bytes(const struct model *model, const char *user, struct bytes bytes, GHashTable *coming)
{
    struct shared_text_id id = shared_text_id_of(user, bytes);
    const struct shared_text *text = shared_text_find(model, &id);
    if (text && text->holders[QUOTA_ACTIVE] > 0)
        return 0;
    return g_hash_table_add(coming, g_bytes_new(&id, sizeof id)) ? shared_text_stored_bytes(bytes.length) : 0;
}

int64_t packed_added_bytes(const struct model *model, const char *user, struct bytes encoded, GHashTable *coming)
{
    int64_t bytes = 0;
    for (struct run run; take_run(&encoded, &run);)
        bytes += run.fields.length >= PACKED_SHARED_BYTES_MIN
                     ? TEXT_ID_BYTES + text_added_bytes(model, user, run.fields, coming)
                     : (int64_t)run.fields.length;
    return bytes;
}

void packed_encode(GString *out, unsigned tag, const struct packed_details *packed)
{
    size_t begun = codec_begin(out, tag);
    g_string_append_len(out, packed_inline(packed).data, packed->inline_length);
    for (uint16_t index = 0; index < packed->text_count; index++)
        codec_put_bytes(out, TAG_TEXT_ID, &packed->texts[index]->id, sizeof(struct shared_text_id));
    codec_end(out, begun);
}

static struct shared_text *find_text(const struct model *model, const struct quota *quota, struct bytes id)
{
    if (id.length != sizeof(struct shared_text_id))
        return NULL;
    struct shared_text *text = shared_text_find(model, (const struct shared_text_id *)id.data);
    return text && text->quota == quota ? text : NULL;
}

/* The ids come after all the inline fields. */
bool packed_decode(const struct model *model, const struct quota *quota, struct bytes stored,
                   struct packed_details *packed)
{
    struct shared_text *texts[TEXTS_MAX];
    uint16_t count = 0;
    struct bytes fields = {stored.data, 0};
    struct codec_reader field = codec_read(stored);
    while (codec_next(&field)) {
        if (field.tag != TAG_TEXT_ID && count == 0) {
            fields.length = stored.length - field.rest.length;
            continue;
        }
        struct shared_text *text = field.tag == TAG_TEXT_ID ? find_text(model, quota, field.bytes) : NULL;
        if (!text || count == TEXTS_MAX)
            return false;
        texts[count++] = text;
    }
    if (!field.damaged)
        *packed = assemble(texts, count, fields);
    return !field.damaged;
}
