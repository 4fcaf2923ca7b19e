#include "service/model/kinds.h"

#include <string.h>

#include "service/model/transitions.h"

struct kinds_draft kinds_draft(const struct model *model)
{
    return (struct kinds_draft){.model = model, .kinds = model->kinds};
}

/* A percentage of every resource names none in particular. */
static resource_set named_by(const struct bound_setting *bound)
{
    return bound->percent == RESOURCES_ALL ? 0 : bound->named;
}

static resource_set kinds_in_use(const struct model *model)
{
    resource_set used = 0;
    GHashTableIter iterator;
    gpointer value;
    for (g_hash_table_iter_init(&iterator, model->requests); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct request *request = value;
        if (request->references > (request->mix_slot >= 0))
            used |= request->asked;
    }
    for (g_hash_table_iter_init(&iterator, model->nodes_by_name); g_hash_table_iter_next(&iterator, NULL, &value);)
        used |= resources_present(&((const struct node *)value)->capacity);
    for (GTreeNode *entry = g_tree_node_first(model->queues); entry; entry = g_tree_node_next(entry)) {
        const struct queue_settings *settings = &((const struct queue *)g_tree_node_value(entry))->settings;
        used |= named_by(&settings->min) | named_by(&settings->max) | named_by(&settings->user_limit.max) |
                settings->inheritable.defaults_named;
    }
    return used;
}

static int find_kind(const struct resource_kinds *kinds, const char *name)
{
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        if (strcmp(kinds->name[kind], name) == 0)
            return kind;
    return -1;
}

static int find_place(const struct kinds_draft *draft)
{
    int empty = find_kind(&draft->kinds, "");
    if (empty >= 0)
        return empty;
    resource_set taken = kinds_in_use(draft->model) | draft->named | (RESOURCE_BIT(RESOURCE_FIRST_CUSTOM) - 1);
    return taken == RESOURCES_ALL ? -1 : __builtin_ctz(~taken);
}

int kinds_draft_resolve(struct kinds_draft *draft, const char *name, struct error *error)
{
    int kind = find_kind(&draft->kinds, name);
    if (kind < 0) {
        kind = find_place(draft);
        if (kind < 0) {
            error_invalid(error, NULL,
                          "'%s' would be one kind of resource too many: a cluster has at most %d, the four built in "
                          "included; use a node label where nothing needs counting",
                          name, RESOURCE_KINDS_MAX);
            return -1;
        }
        g_strlcpy(draft->kinds.name[kind], name, sizeof draft->kinds.name[kind]);
        draft->added |= RESOURCE_BIT(kind);
    }
    draft->named |= RESOURCE_BIT(kind);
    return kind;
}

void kinds_adopt(struct model *model, const struct kinds_draft *draft)
{
    if (!draft->added)
        return;
    model->kinds = draft->kinds;
    changes_note(model, RECORD_KINDS, &model->kinds, &model->stored_kinds);
}

static void write_key(GString *out, const void *object G_GNUC_UNUSED)
{
    g_string_append(out, "resources");
}

/* A custom kind's tag is its place. */
static void encode(GString *out, const void *object)
{
    const struct resource_kinds *kinds = object;
    for (unsigned kind = RESOURCE_FIRST_CUSTOM; kind < RESOURCE_KINDS_MAX; kind++)
        codec_put_text(out, kind, kinds->name[kind]);
}

static bool apply(struct model *model, const char *key G_GNUC_UNUSED, struct bytes value)
{
    struct codec_reader field = codec_read(value);
    while (codec_next(&field))
        if (field.tag >= RESOURCE_FIRST_CUSTOM && field.tag < RESOURCE_KINDS_MAX)
            g_strlcpy(model->kinds.name[field.tag], codec_text(&field), sizeof model->kinds.name[0]);
    return !field.damaged;
}

static void each(struct model *model, object_visitor *visit, void *context)
{
    visit(context, &model->kinds);
}

const struct record_type KINDS_RECORD = {"kinds", write_key, encode, apply, NULL, each};
