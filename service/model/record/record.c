#include "service/model/core/changes.h"

#include <string.h>

#include "base/text.h"
#include "service/model/job/job.h"

/* Raised only by a change that this release would misread. Added fields need none. */
enum { RECORD_VERSION = 1, TAG_VERSION = 0 };

static const struct record_type *const TYPES[RECORD_KIND_COUNT] = {
    [RECORD_KINDS] = &KINDS_RECORD,
    [RECORD_HISTOGRAM] = &HISTOGRAM_RECORD,
    [RECORD_TOKEN] = &TOKEN_RECORD,
    [RECORD_QUEUE] = &QUEUE_RECORD,
    [RECORD_NODE] = &NODE_RECORD,
    [RECORD_JOB] = &JOB_RECORD,
    [RECORD_TASK] = &TASK_RECORD,
    [RECORD_RESERVATION] = &RESERVATION_RECORD,
    [RECORD_IDEMPOTENCY] = &IDEMPOTENCY_RECORD,
    [RECORD_SCHEDULE] = &SCHEDULE_RECORD,
    [RECORD_USAGE] = &USAGE_RECORD,
};

struct change {
    void *object; /* NULL once it has been deleted */
    struct stored *stored;
};

struct changes {
    GArray *changed[RECORD_KIND_COUNT];
    GHashTable *deleted[RECORD_KIND_COUNT]; /* a set of keys */
    size_t count;                           /* with the large records among the measured counted several times */
    guint measured[RECORD_KIND_COUNT];      /* how many of `changed` */
    bool has_unmeasured;
    GString *scratch;
};

struct changes *changes_create(void)
{
    struct changes *changes = g_new0(struct changes, 1);
    changes->scratch = g_string_new(NULL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        changes->changed[kind] = g_array_new(FALSE, FALSE, sizeof(struct change));
        changes->deleted[kind] = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    }
    return changes;
}

void changes_destroy(struct changes *changes)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_array_unref(changes->changed[kind]);
        g_hash_table_unref(changes->deleted[kind]);
    }
    g_string_free(changes->scratch, TRUE);
    g_free(changes);
}

void changes_note(struct model *model, enum record_kind kind, void *object, struct stored *stored)
{
    if (stored->position)
        return;
    struct change change = {object, stored};
    stored->position = g_array_append_val(model->changes->changed[kind], change)->len;
    model->changes->count++;
    model->changes->has_unmeasured = true;
}

void changes_note_deletion(struct model *model, enum record_kind kind, const void *object, struct stored *stored)
{
    if (stored->position)
        g_array_index(model->changes->changed[kind], struct change, stored->position - 1).object = NULL;
    else
        model->changes->count++;
    stored->position = 0;
    GString *key = g_string_new(NULL);
    TYPES[kind]->key(key, object);
    g_hash_table_add(model->changes->deleted[kind], g_string_free(key, FALSE));
}

/* A record is measured once, by encoding it. That waits until somebody asks, because a change is often noted halfway
 * through a transition. */
static void measure(struct changes *changes, enum record_kind kind)
{
    const struct record_type *type = TYPES[kind];
    const GArray *changed = changes->changed[kind];
    for (; changes->measured[kind] < changed->len; changes->measured[kind]++) {
        const void *object = g_array_index(changed, struct change, changes->measured[kind]).object;
        if (!object || (type->is_small && type->is_small(object)))
            continue;
        type->encode(g_string_truncate(changes->scratch, 0), object);
        changes->count += changes->scratch->len / RECORD_UNIT_BYTES;
    }
}

size_t changes_count(const struct model *model)
{
    struct changes *changes = model->changes;
    if (changes->has_unmeasured)
        for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++)
            measure(changes, kind);
    changes->has_unmeasured = false;
    return changes->count;
}

struct writer {
    enum record_kind kind;
    GString *key, *value;
    record_visitor *visit;
    void *context;
};

static void write_object(void *context, const void *object)
{
    struct writer *writer = context;
    TYPES[writer->kind]->key(g_string_truncate(writer->key, 0), object);
    codec_put_number(g_string_truncate(writer->value, 0), TAG_VERSION, RECORD_VERSION);
    TYPES[writer->kind]->encode(writer->value, object);
    writer->visit(writer->context, &(struct record){writer->kind, bytes_of(writer->key), bytes_of(writer->value)});
}

static void take_changed(struct changes *changes, struct writer *writer)
{
    GArray *changed = changes->changed[writer->kind];
    GHashTable *deleted = changes->deleted[writer->kind];
    for (guint index = 0; index < changed->len; index++) {
        struct change *change = &g_array_index(changed, struct change, index);
        if (!change->object)
            continue;
        change->stored->position = 0;
        write_object(writer, change->object);
        if (g_hash_table_size(deleted) > 0)
            g_hash_table_remove(deleted, writer->key->str); /* it was deleted and then made again */
    }
    g_array_set_size(changed, 0);
    changes->measured[writer->kind] = 0;
}

static void write_deletion(gpointer key, gpointer unused G_GNUC_UNUSED, gpointer context)
{
    struct writer *writer = context;
    writer->visit(writer->context, &(struct record){.kind = writer->kind, .key = {key, strlen(key)}});
}

void changes_take(struct model *model, record_visitor *visit, void *context)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    struct writer writer = {.key = key, .value = value, .visit = visit, .context = context};
    for (writer.kind = 0; writer.kind < RECORD_KIND_COUNT; writer.kind++)
        take_changed(model->changes, &writer);
    /* Deletions come last and backwards, so that nothing is gone while another record still refers to it. */
    while (writer.kind-- > 0) {
        GHashTable *deleted = model->changes->deleted[writer.kind];
        if (g_hash_table_size(deleted) > 0) {
            g_hash_table_foreach(deleted, write_deletion, &writer);
            g_hash_table_remove_all(deleted);
        }
    }
    model->changes->count = 0;
}

void record_each(struct model *model, record_visitor *visit, void *context)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    struct writer writer = {.key = key, .value = value, .visit = visit, .context = context};
    for (writer.kind = 0; writer.kind < RECORD_KIND_COUNT; writer.kind++)
        TYPES[writer.kind]->each(model, write_object, &writer);
}

void changes_visit_tree(GTree *tree, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(tree); entry; entry = g_tree_node_next(entry))
        visit(context, g_tree_node_value(entry));
}

bool record_apply(struct model *model, const struct record *record, struct error *error)
{
    const struct record_type *type = TYPES[record->kind];
    g_autofree char *key = g_strndup(record->key.length ? record->key.data : "", record->key.length);
    if (record->value.length == 0) {
        if (type->erase)
            type->erase(model, key);
        return true;
    }
    struct codec_reader field = codec_read(record->value);
    bool versioned = codec_next(&field) && field.tag == TAG_VERSION && field.number > 0;
    if (versioned && field.number > RECORD_VERSION)
        return error_set(error, ERROR_SYSTEM,
                         "the record '%s' of %s has format %" G_GINT64_FORMAT ", from a later release; upgrade Berth",
                         key, type->name, field.number);
    if (!versioned || !type->apply(model, key, field.rest))
        return error_set(error, ERROR_SYSTEM, "the record '%s' of %s is damaged; restore a backup", key, type->name);
    return true;
}

const char *record_kind_name(enum record_kind kind)
{
    return TYPES[kind]->name;
}

int record_kind_find(const char *name)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (strcmp(name, TYPES[kind]->name) == 0)
            return kind;
    return -1;
}

int64_t record_time(struct codec_reader *field)
{
    return codec_number(field, 0, TIME_MAX_MS);
}

int64_t record_deadline(struct codec_reader *field)
{
    return field->number == NEVER ? NEVER : record_time(field);
}

int64_t record_duration(struct codec_reader *field)
{
    return field->number == NEVER ? NEVER : codec_number(field, 0, DURATION_MAX_MS);
}

void record_text(struct codec_reader *field, char **text)
{
    g_free(*text);
    *text = g_strdup(codec_text(field));
}
