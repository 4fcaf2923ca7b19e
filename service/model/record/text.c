/* A shared text's record is written once, in the commit of the first job that has it, and deleted with the last. */
#include <sodium.h>
#include <string.h>

#include "service/model/job/details.h"
#include "service/model/record/types.h"
#include "service/model/user/shared_text.h"

enum { TAG_USER = 1, TAG_BYTES };

static void write_key(GString *out, const void *object)
{
    const struct shared_text_id *id = &((const struct shared_text *)object)->id;
    char hex[2 * sizeof id->hash + 1];
    g_string_append(out, sodium_bin2hex(hex, sizeof hex, id->hash, sizeof id->hash));
}

static bool parse_key(const char *key, struct shared_text_id *id)
{
    size_t length;
    return sodium_hex2bin(id->hash, sizeof id->hash, key, strlen(key), NULL, &length, NULL) == 0 &&
           length == sizeof id->hash;
}

static void encode(GString *out, const void *object)
{
    const struct shared_text *text = object;
    codec_put_text(out, TAG_USER, text->quota->user);
    codec_put_bytes(out, TAG_BYTES, text->data, text->length);
}

/* Checked here, once, so that applying a job costs nothing for the size of its texts. */
static bool is_one_detail(struct bytes bytes)
{
    struct codec_reader field = codec_read(bytes);
    if (!codec_next(&field))
        return false;
    for (unsigned tag = field.tag; codec_next(&field);)
        if (field.tag != tag)
            return false;
    return job_details_are_sound(bytes);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    const char *user = NULL;
    struct bytes bytes = {0};
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        if (field.tag == TAG_USER)
            user = codec_text(&field);
        else if (field.tag == TAG_BYTES)
            bytes = field.bytes;
    }
    struct shared_text_id named;
    if (field.damaged || !user || !is_one_detail(bytes) || !parse_key(key, &named))
        return false;
    struct shared_text_id id = shared_text_id_of(user, bytes);
    if (memcmp(&id, &named, sizeof id) != 0)
        return false;
    /* It is here already if the leader deleted it and made it again between two commits. */
    if (!shared_text_find(model, &id))
        shared_text_add(model, &id, user, bytes);
    return true;
}

static void erase(struct model *model, const char *key)
{
    struct shared_text_id id;
    struct shared_text *text = parse_key(key, &id) ? shared_text_find(model, &id) : NULL;
    if (text && !shared_text_is_held(text))
        shared_text_remove(model, text);
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->shared_texts, visit, context);
}

const struct record_type TEXT_RECORD = {"texts", write_key, encode, apply, erase, each};
