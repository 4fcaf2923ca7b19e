#include "service/model/core/changes.h"

#include <string.h>

#include "base/text.h"

struct changed_object {
    void *object; /* NULL once it has been deleted */
    struct stored *stored;
};

struct changes {
    const struct record_type *const *types;
    GArray *changed[RECORD_KIND_COUNT];
    GHashTable *deleted[RECORD_KIND_COUNT]; /* a set of keys */
    size_t count;                           /* a large record counts several times, once it is measured */
    guint measured[RECORD_KIND_COUNT];      /* how many of `changed` */
    bool has_unmeasured;
    GString *scratch;
};

struct changes *changes_create(const struct record_type *const *types)
{
    struct changes *changes = g_new0(struct changes, 1);
    changes->types = types;
    changes->scratch = g_string_new(NULL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        changes->changed[kind] = g_array_new(FALSE, FALSE, sizeof(struct changed_object));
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
    struct changed_object change = {object, stored};
    stored->position = g_array_append_val(model->changes->changed[kind], change)->len;
    model->changes->count++;
    model->changes->has_unmeasured = true;
}

void changes_note_work(struct model *model, size_t bytes)
{
    model->changes->count += bytes / RECORD_UNIT_BYTES;
}

void changes_note_deletion(struct model *model, enum record_kind kind, const void *object, struct stored *stored)
{
    if (stored->position)
        g_array_index(model->changes->changed[kind], struct changed_object, stored->position - 1).object = NULL;
    else
        model->changes->count++;
    stored->position = 0;
    GString *key = g_string_new(NULL);
    model->changes->types[kind]->key(key, object);
    g_hash_table_add(model->changes->deleted[kind], g_string_free(key, FALSE));
}

/* A record is measured once, by encoding it. That waits until somebody asks, because a change is often noted halfway
 * through a transition. */
static void measure(struct changes *changes, enum record_kind kind)
{
    const struct record_type *type = changes->types[kind];
    const GArray *changed = changes->changed[kind];
    for (; changes->measured[kind] < changed->len; changes->measured[kind]++) {
        const void *object = g_array_index(changed, struct changed_object, changes->measured[kind]).object;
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

static void take_changed(struct changes *changes, struct record_writer *writer)
{
    GArray *changed = changes->changed[writer->kind];
    GHashTable *deleted = changes->deleted[writer->kind];
    writer->type = changes->types[writer->kind];
    for (guint index = 0; index < changed->len; index++) {
        struct changed_object *change = &g_array_index(changed, struct changed_object, index);
        if (!change->object)
            continue;
        change->stored->position = 0;
        record_write(writer, change->object);
        if (g_hash_table_size(deleted) > 0)
            g_hash_table_remove(deleted, writer->key->str); /* it was deleted and then made again */
    }
    g_array_set_size(changed, 0);
    changes->measured[writer->kind] = 0;
}

static void write_deletion(gpointer key, gpointer unused G_GNUC_UNUSED, gpointer context)
{
    struct record_writer *writer = context;
    writer->visit(writer->context, &(struct record){.kind = writer->kind, .key = {key, strlen(key)}});
}

void changes_take(struct model *model, record_visitor *visit, void *context)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    struct record_writer writer = {.key = key, .value = value, .visit = visit, .context = context};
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
