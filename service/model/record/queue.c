#include "service/model/queue/queue.h"
#include "service/model/core/record_type.h"
#include "service/model/lifecycle/queues.h"
#include "service/model/queue/settings.h"
#include "service/model/record/types.h"

/* The other tags are the queue's own settings. */
enum { TAG_DELETED = 1, TAG_USER_LIMIT = 8, TAG_INHERITABLE = 10 };

static void put_part(GString *out, unsigned tag, unsigned part, const void *values)
{
    size_t begun = codec_begin(out, tag);
    fields_encode(&QUEUE_FIELDS, part, out, values);
    codec_end(out, begun);
}

static void write_key(GString *out, const void *object)
{
    g_string_append(out, ((const struct queue *)object)->path);
}

static void encode(GString *out, const void *object)
{
    const struct queue *queue = object;
    const struct queue_settings *settings = &queue->settings;
    codec_put_unless(out, TAG_DELETED, queue->deleted, false);
    fields_encode(&QUEUE_FIELDS, QUEUE_OWN, out, settings);
    if (settings->user_limit.present)
        put_part(out, TAG_USER_LIMIT, QUEUE_USER_LIMIT, &settings->user_limit);
    put_part(out, TAG_INHERITABLE, QUEUE_INHERITABLE, &settings->inheritable);
}

static void take_setting(struct codec_reader *field, struct queue_settings *settings)
{
    settings->user_limit.present |= field->tag == TAG_USER_LIMIT;
    if (field->tag == TAG_USER_LIMIT)
        field->damaged |= !fields_decode(&QUEUE_FIELDS, QUEUE_USER_LIMIT, field->bytes, &settings->user_limit);
    else if (field->tag == TAG_INHERITABLE)
        field->damaged |= !fields_decode(&QUEUE_FIELDS, QUEUE_INHERITABLE, field->bytes, &settings->inheritable);
    else
        fields_take(&QUEUE_FIELDS, QUEUE_OWN, field, settings);
}

static void erase(struct model *model, const char *key)
{
    struct queue *queue = queue_find(model, key);
    if (queue && queue != model->root)
        queue_remove(model, queue);
}

static bool apply(struct model *model, const char *key, struct bytes value)
{
    struct queue_settings settings = queue_settings_default();
    bool deleted = false;
    struct codec_reader field = codec_read(value);
    while (codec_next(&field)) {
        deleted |= field.tag == TAG_DELETED && field.number;
        take_setting(&field, &settings);
    }
    struct error ignored;
    bool sound = !field.damaged && queue_path_is_valid(key, &ignored);
    if (sound && !deleted)
        queue_configure(model, queue_intern(model, key), queue_settings_copy(&settings));
    else if (sound)
        erase(model, key);
    queue_settings_release(&settings);
    return sound;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    record_visit_tree(model->queues, visit, context);
    if (!queue_find(model, "default"))
        visit(context, queue_intern(model, "default"));
}

const struct record_type QUEUE_RECORD = {"queues", write_key, encode, apply, erase, each};
