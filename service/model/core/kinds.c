#include "service/model/core/kinds.h"

#include <string.h>

#include "service/model/core/changes.h"

struct kinds_draft kinds_draft(const struct model *model)
{
    return (struct kinds_draft){.kinds = model->kinds};
}

int kinds_find(const struct resource_kinds *kinds, const char *name)
{
    for (int kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        if (strcmp(kinds->name[kind], name) == 0)
            return kind;
    return -1;
}

int kinds_draft_resolve(struct kinds_draft *draft, const char *name, struct error *error)
{
    int kind = kinds_find(&draft->kinds, name);
    if (kind < 0) {
        kind = kinds_find(&draft->kinds, "");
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
    return kind;
}

resource_set kinds_custom(const struct model *model)
{
    resource_set kinds = 0;
    for (unsigned kind = RESOURCE_FIRST_CUSTOM; kind < RESOURCE_KINDS_MAX; kind++)
        kinds |= model->kinds.name[kind][0] ? RESOURCE_BIT(kind) : 0;
    return kinds;
}

void kinds_request_review(struct model *model)
{
    if (model->unoffered_walk_before == 0 && kinds_custom(model))
        model->unoffered_walk_before = UINT64_MAX;
}

void kinds_adopt(struct model *model, const struct kinds_draft *draft)
{
    if (!draft->added)
        return;
    model->kinds = draft->kinds;
    kinds_request_review(model);
    changes_note(model, RECORD_KINDS, &model->kinds, &model->stored_kinds);
}

static void write_key(GString *out, const void *object G_GNUC_UNUSED)
{
    g_string_append(out, "resources");
}

/* A custom kind's tag is its index. */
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
