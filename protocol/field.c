#include "protocol/field.h"

#include "protocol/end_reason.h"

#include <assert.h>
#include <sys/types.h>

static bool is_number(const struct protocol_field *field)
{
    return field->type <= PROTOCOL_REASON;
}

static bool is_text(const struct protocol_field *field)
{
    return field->type == PROTOCOL_TEXT || field->type == PROTOCOL_PRINTED;
}

int64_t protocol_get_number(const struct protocol_field *field, const void *record)
{
    assert(is_number(field));
    if (field->type == PROTOCOL_BOOL)
        return PROTOCOL_MEMBER(bool, field, record);
    if (field->size == sizeof(int64_t))
        return PROTOCOL_MEMBER(int64_t, field, record);
    assert(field->size == sizeof(int32_t));
    if (field->most > INT32_MAX)
        return PROTOCOL_MEMBER(uint32_t, field, record);
    return PROTOCOL_MEMBER(int32_t, field, record);
}

void protocol_set_number(const struct protocol_field *field, void *record, int64_t number)
{
    assert(is_number(field));
    if (field->type == PROTOCOL_BOOL)
        PROTOCOL_MEMBER(bool, field, record) = number != 0;
    else if (field->size == sizeof(int64_t))
        PROTOCOL_MEMBER(int64_t, field, record) = number;
    else
        PROTOCOL_MEMBER(uint32_t, field, record) = (uint32_t)number;
}

bool protocol_is_absent(const struct protocol_field *field, const void *record)
{
    if (field->presence_offset)
        return !*((const bool *)record + field->presence_offset);
    if (is_number(field))
        return protocol_get_number(field, record) == field->absent;
    if (is_text(field))
        return !PROTOCOL_MEMBER(char *, field, record);
    if (field->type == PROTOCOL_GROUPS)
        return PROTOCOL_MEMBER(GArray *, field, record)->len == 0;
    return PROTOCOL_MEMBER(GPtrArray *, field, record)->len == 0;
}

void protocol_init(const struct protocol_field *fields, void *record)
{
    for (const struct protocol_field *field = fields; field->type; field++) {
        if (is_number(field))
            protocol_set_number(field, record, field->absent);
        else if (is_text(field))
            PROTOCOL_MEMBER(char *, field, record) = NULL;
        else if (field->type == PROTOCOL_GROUPS)
            PROTOCOL_MEMBER(GArray *, field, record) = g_array_new(FALSE, FALSE, sizeof(gid_t));
        else
            PROTOCOL_MEMBER(GPtrArray *, field, record) = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    }
}

void protocol_clear(const struct protocol_field *fields, void *record)
{
    for (const struct protocol_field *field = fields; field->type; field++) {
        if (is_text(field))
            g_free(PROTOCOL_MEMBER(char *, field, record));
        else if (field->type == PROTOCOL_GROUPS)
            g_array_unref(PROTOCOL_MEMBER(GArray *, field, record));
        else if (!is_number(field))
            g_ptr_array_unref(PROTOCOL_MEMBER(GPtrArray *, field, record));
    }
}

/* A list is its items, each under the list's tag. */
void protocol_encode_field(const struct protocol_field *field, const void *record, GString *out)
{
    if (!field->tag || protocol_is_absent(field, record))
        return;
    if (field->type == PROTOCOL_REASON) {
        codec_put_text(out, field->tag, end_reason_name(PROTOCOL_MEMBER(enum end_reason, field, record)));
    } else if (is_number(field)) {
        codec_put_number(out, field->tag, protocol_get_number(field, record));
    } else if (is_text(field)) {
        codec_put_text(out, field->tag, PROTOCOL_MEMBER(char *, field, record));
    } else if (field->type == PROTOCOL_GROUPS) {
        const GArray *groups = PROTOCOL_MEMBER(GArray *, field, record);
        for (unsigned i = 0; i < groups->len; i++)
            codec_put_number(out, field->tag, g_array_index(groups, gid_t, i));
    } else {
        const GPtrArray *texts = PROTOCOL_MEMBER(GPtrArray *, field, record);
        for (unsigned i = 0; i < texts->len; i++)
            codec_put_text(out, field->tag, texts->pdata[i]);
    }
}

static void decode_field(const struct protocol_field *field, struct codec_reader *reader, void *record)
{
    if (field->presence_offset)
        *((bool *)record + field->presence_offset) = true;
    if (field->type == PROTOCOL_REASON) {
        protocol_set_number(field, record, end_reason_intern(codec_text(reader)));
    } else if (field->type == PROTOCOL_BOOL || field->type == PROTOCOL_BITS) {
        protocol_set_number(field, record, reader->number);
    } else if (is_number(field)) {
        protocol_set_number(field, record, codec_number(reader, MIN(field->least, 0), field->most));
    } else if (is_text(field)) {
        g_free(PROTOCOL_MEMBER(char *, field, record));
        PROTOCOL_MEMBER(char *, field, record) = g_strdup(codec_text(reader));
    } else if (field->type == PROTOCOL_GROUPS) {
        gid_t group = (gid_t)codec_number(reader, 0, UINT32_MAX);
        g_array_append_val(PROTOCOL_MEMBER(GArray *, field, record), group);
    } else {
        g_ptr_array_add(PROTOCOL_MEMBER(GPtrArray *, field, record), g_strdup(codec_text(reader)));
    }
}

const struct protocol_field *protocol_find_tag(const struct protocol_field *fields, unsigned tag)
{
    for (const struct protocol_field *field = fields; tag && field->type; field++)
        if (field->tag == tag)
            return field;
    return NULL;
}

bool protocol_decode(const struct protocol_field *fields, struct bytes bytes, void *record)
{
    struct codec_reader reader = codec_read(bytes);
    for (const struct protocol_field *field = NULL; codec_next(&reader);) {
        if (!field || field->tag != reader.tag)
            field = protocol_find_tag(fields, reader.tag);
        if (field)
            decode_field(field, &reader, record);
    }
    return !reader.damaged;
}
