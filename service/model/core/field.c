/* The values of fields in memory: defaults, copies and inheritance. field_record.c stores them. */
#include "service/model/core/field.h"

#include <string.h>

#define PART_EACH(field, table, wanted) \
    FIELDS_EACH(field, table)           \
        if ((field)->size && (field)->part == (wanted))

int64_t field_get(const struct field *field, const void *values)
{
    const void *place = field_place(field, values);
    if (field->size == sizeof(uint8_t))
        return *(const uint8_t *)place;
    return field->size == sizeof(int32_t) ? *(const int32_t *)place : *(const int64_t *)place;
}

void field_set(const struct field *field, void *values, int64_t number)
{
    void *place = field_place(field, values);
    if (field->size == sizeof(uint8_t))
        *(uint8_t *)place = (uint8_t)number;
    else if (field->size == sizeof(int32_t))
        *(int32_t *)place = (int32_t)number;
    else
        *(int64_t *)place = number;
}

void field_set_number(const struct field *field, void *values, int64_t number)
{
    if (field->type == FIELD_REAL)
        *(double *)field_place(field, values) = (double)number;
    else if (field->type < FIELD_REAL)
        field_set(field, values, number);
}

/* Where the member keeps a text, or NULL. */
static char **text_of(const struct field *field, const void *values)
{
    bool has_text = field->type == FIELD_TEXT || field->type == FIELD_PATH || field->type == FIELD_COMMAND;
    return has_text ? field_place(field, values) : NULL;
}

/* Where it keeps a list of texts, or NULL. */
static char ***list_of(const struct field *field, const void *values)
{
    if (field->type == FIELD_COMMAND)
        return (char ***)&((struct command_line *)field_place(field, values))->words;
    return field->type >= FIELD_TEXTS && field->type <= FIELD_USERS ? field_place(field, values) : NULL;
}

void field_clear(const struct field_table *table, const struct field *field, void *values)
{
    char **text = text_of(field, values), ***list = list_of(field, values);
    if (text && table->owns_texts)
        g_free(*text);
    if (list && table->owns_texts)
        g_strfreev(*list);
    else if (list)
        g_free(*list);
    if (field->type == FIELD_WEIGHTS) {
        struct weights *weights = field_place(field, values);
        while (weights->count > 0)
            g_free(weights->items[--weights->count].user);
        g_free(weights->items);
    }
    memset(field_place(field, values), 0, field->size);
    field_set_number(field, values, field->initial);
}

static void unshare_member(const struct field_table *table, const struct field *field, void *values)
{
    char **text = text_of(field, values), ***list = list_of(field, values);
    if (text && table->owns_texts)
        *text = g_strdup(*text);
    if (list && *list)
        *list = table->owns_texts ? g_strdupv(*list) : g_memdup2(*list, (g_strv_length(*list) + 1) * sizeof **list);
    if (field->type == FIELD_WEIGHTS) {
        struct weights *weights = field_place(field, values);
        weights->items = g_memdup2(weights->items, weights->count * sizeof *weights->items);
        for (size_t index = 0; index < weights->count; index++)
            weights->items[index].user = g_strdup(weights->items[index].user);
    }
}

void fields_init(const struct field_table *table, unsigned part, void *values)
{
    for (field_rows rows = fields_index(table, part)->with_default; rows;) {
        const struct field *field = field_rows_take(table, &rows);
        field_set_number(field, values, field->initial);
    }
}

void fields_clear(const struct field_table *table, unsigned part, void *values)
{
    for (field_rows rows = fields_given(table, part, values); rows;)
        field_clear(table, field_rows_take(table, &rows), values);
}

void fields_unshare(const struct field_table *table, unsigned part, void *values)
{
    PART_EACH(field, table, part)
        unshare_member(table, field, values);
}

void fields_assign(const struct field_table *table, unsigned part, unsigned traits, void *values, const void *from)
{
    PART_EACH(field, table, part) {
        if (field->traits & traits) {
            field_clear(table, field, values);
            memcpy(field_place(field, values), field_place(field, from), field->size);
            unshare_member(table, field, values);
        }
    }
}

static bool is_unset(const struct field *field, const void *values)
{
    const void *place = field_place(field, values);
    if (field->type == FIELD_REAL)
        return *(const double *)place < 0;
    return field->type < FIELD_REAL ? field_get(field, values) == field->initial : !*(void *const *)place;
}

static void inherit_amounts(struct bound *own, const struct bound *above)
{
    BITS_EACH(kind, above->named & ~own->named)
        own->amounts.amount[kind] = above->amounts.amount[kind];
    own->named |= above->named;
}

void fields_inherit(const struct field_table *table, unsigned part, void *values, const void *above)
{
    PART_EACH(field, table, part) {
        if (field->type == FIELD_RESOURCES) {
            if (above)
                inherit_amounts(field_place(field, values), field_place(field, above));
        } else if (is_unset(field, values)) {
            if (above)
                memcpy(field_place(field, values), field_place(field, above), field->size);
            else
                field_set_number(field, values, field->at_root);
        }
    }
}

static bool is_empty_list(const struct field *field, const void *values)
{
    char **text = text_of(field, values), ***list = list_of(field, values);
    return list && !(*list && **list) && !(text && *text);
}

capability_set fields_needs(const struct field_table *table, unsigned part, const void *values)
{
    capability_set needs = 0;
    for (field_rows rows = fields_given(table, part, values); rows;) {
        const struct field *field = field_rows_take(table, &rows);
        if (field->needs && !is_empty_list(field, values))
            needs |= field->needs;
    }
    return needs;
}

int64_t fields_text_bytes(const struct field_table *table, unsigned part, const void *values)
{
    enum { FRAME_BYTES = 3 }; /* a tag, a length and a NUL */
    size_t bytes = 0;
    for (field_rows rows = fields_given(table, part, values); rows;) {
        const struct field *field = field_rows_take(table, &rows);
        char **text = text_of(field, values), ***list = list_of(field, values);
        bytes += text && *text ? strlen(*text) + FRAME_BYTES : 0;
        for (char **item = list ? *list : NULL; item && *item; item++)
            bytes += strlen(*item) + FRAME_BYTES;
    }
    return (int64_t)bytes;
}
