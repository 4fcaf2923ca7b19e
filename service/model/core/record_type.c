#include "service/model/core/record_type.h"

void record_write(void *context, const void *object)
{
    struct record_writer *writer = context;
    writer->type->key(g_string_truncate(writer->key, 0), object);
    enum record_version version = writer->type->version ? writer->type->version(object) : RECORD_VERSION_FIRST;
    codec_put_number(g_string_truncate(writer->value, 0), RECORD_TAG_VERSION, version);
    writer->type->encode(writer->value, object);
    writer->visit(writer->context, &(struct record){writer->kind, bytes_of(writer->key), bytes_of(writer->value)});
}

void record_visit_tree(GTree *tree, object_visitor *visit, void *context)
{
    for (GTreeNode *entry = g_tree_node_first(tree); entry; entry = g_tree_node_next(entry))
        visit(context, g_tree_node_value(entry));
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
