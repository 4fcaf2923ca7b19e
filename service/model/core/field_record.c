/* The values of fields as the tags of a record (base/codec.h). */
#include <float.h>
#include <string.h>

#include "service/model/core/field.h"
#include "service/model/core/texts.h"

enum { TAG_AMOUNTS = 1, TAG_PERCENT }; /* within a bound */
enum { TAG_USER = 1 };                 /* within a list of users */

/* A negative one is unset, and is left out. */
static void put_real(GString *out, unsigned tag, double real)
{
    if (real >= 0)
        codec_put_real(out, tag, real);
}

static void put_bound(GString *out, unsigned tag, const struct bound_setting *bound)
{
    size_t begun = codec_begin(out, tag);
    resources_encode(out, TAG_AMOUNTS, &bound->amounts, bound->named);
    codec_put_unless(out, TAG_PERCENT, bound->percent, 0);
    codec_end(out, begun);
}

static void put_users(GString *out, unsigned tag, const char *const *users)
{
    if (!users)
        return;
    size_t begun = codec_begin(out, tag);
    texts_encode(out, TAG_USER, users);
    codec_end(out, begun);
}

static void put_weights(GString *out, unsigned tag, const struct weights *weights)
{
    for (size_t index = 0; index < weights->count; index++) {
        codec_put_text(out, tag, weights->items[index].user);
        put_real(out, tag + 1, weights->items[index].weight);
    }
}

static void put(GString *out, const struct field *field, const void *values)
{
    const void *place = field_place(field, values);
    switch (field->type) {
    case FIELD_REAL:
        put_real(out, field->tag, *(const double *)place);
        break;
    case FIELD_TEXT:
    case FIELD_PATH:
        codec_put_text(out, field->tag, *(const char *const *)place);
        break;
    case FIELD_TEXTS:
    case FIELD_PORTS:
    case FIELD_OUTCOMES:
    case FIELD_NOTIFY:
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        texts_encode(out, field->tag, *(const char *const *const *)place);
        break;
    case FIELD_USERS:
        put_users(out, field->tag, *(const char *const *const *)place);
        break;
    case FIELD_COMMAND:
        codec_put_text(out, field->tag, ((const struct command_line *)place)->text);
        texts_encode(out, field->tag + 1, ((const struct command_line *)place)->words);
        break;
    case FIELD_WEIGHTS:
        put_weights(out, field->tag, place);
        break;
    case FIELD_BOUND:
        put_bound(out, field->tag, place);
        break;
    case FIELD_RESOURCES:
        resources_encode(out, field->tag, &((const struct bound *)place)->amounts,
                         ((const struct bound *)place)->named);
        break;
    default:
        codec_put_number(out, field->tag, field_get(field, values));
    }
}

void fields_encode(const struct field_table *table, unsigned part, GString *out, const void *values)
{
    for (field_rows rows = fields_given(table, part, values) | fields_index(table, part)->always_stored; rows;)
        put(out, field_rows_take(table, &rows), values);
}

static int64_t take_number(const struct field *field, struct codec_reader *reader)
{
    bool is_wide = field->size == sizeof(int64_t);
    if (reader->number == field->initial)
        return field->initial;
    switch (field->type) {
    case FIELD_BOOL:
        return reader->number != 0;
    case FIELD_DURATION:
        return is_wide && reader->number == NEVER ? NEVER
                                                  : codec_number(reader, 0, is_wide ? DURATION_MAX_MS : field->most);
    case FIELD_TIME:
        return codec_number(reader, 0, TIME_MAX_MS);
    case FIELD_CHOICE:
        return codec_number(reader, 0, g_strv_length((char **)field->choices) - 1);
    case FIELD_SIGNAL:
        return codec_number(reader, 1, UINT8_MAX);
    default:
        return field->least || field->most ? codec_number(reader, field->least, field->most) : reader->number;
    }
}

static double take_real(struct codec_reader *reader)
{
    return codec_real(reader, 0, DBL_MAX);
}

static const char *take_text(const struct field_table *table, struct codec_reader *reader)
{
    return table->owns_texts ? g_strdup(codec_text(reader)) : codec_text(reader);
}

/* The items of a list are fields in a row, with one tag. */
static const char **take_list(const struct field_table *table, const struct field *field, struct codec_reader *reader)
{
    size_t count = 1;
    for (struct codec_reader ahead = *reader; codec_next(&ahead) && ahead.tag == reader->tag;)
        count++;
    const char **list = g_new0(const char *, count + 1);
    for (size_t index = 0; index < count && (index == 0 || codec_next(reader)); index++)
        list[index] = take_text(table, reader);
    bool has_pairs = field->type == FIELD_LABELS || field->type == FIELD_VARIABLES;
    if (field->type == FIELD_NOTIFY)
        reader->damaged |= count % NOTIFY_ITEMS != 0;
    else
        reader->damaged |= has_pairs ? count % 2 != 0 : field->most && count > (size_t)field->most;
    return list;
}

static void take_weight(const struct field *field, struct codec_reader *reader, struct weights *weights)
{
    if (reader->tag == field->tag) {
        if ((weights->count & (weights->count - 1)) == 0)
            weights->items = g_renew(struct weight, weights->items, MAX(2 * weights->count, 1));
        weights->items[weights->count++] = (struct weight){g_strdup(codec_text(reader)), 1};
    } else if (weights->count > 0) {
        weights->items[weights->count - 1].weight = take_real(reader);
    }
}

static void take_bound(struct codec_reader *outer, struct bound_setting *bound)
{
    struct codec_reader reader = codec_read(outer->bytes);
    while (codec_next(&reader)) {
        if (reader.tag == TAG_AMOUNTS)
            bound->named = resources_decode(&reader, &bound->amounts, BOUND_AMOUNT_MAX);
        else if (reader.tag == TAG_PERCENT)
            bound->percent = (resource_set)codec_number(&reader, 0, RESOURCES_ALL);
    }
    BITS_EACH(kind, bound->percent)
        reader.damaged |= bound->amounts.amount[kind] > PERCENT_WHOLE;
    outer->damaged |= reader.damaged;
}

static char **take_users(struct codec_reader *reader)
{
    g_autofree const char **users = texts_decode(reader->bytes, TAG_USER, &reader->damaged);
    return g_strdupv((char **)users);
}

static void take(const struct field_table *table, const struct field *field, struct codec_reader *reader, void *values)
{
    void *place = field_place(field, values);
    if (field->type > FIELD_REAL && field->type != FIELD_WEIGHTS)
        field_clear(table, field, values);
    switch (field->type) {
    case FIELD_REAL:
        *(double *)place = take_real(reader);
        break;
    case FIELD_TEXT:
    case FIELD_PATH:
        *(const char **)place = take_text(table, reader);
        break;
    case FIELD_TEXTS:
    case FIELD_PORTS:
    case FIELD_OUTCOMES:
    case FIELD_NOTIFY:
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        *(const char ***)place = take_list(table, field, reader);
        break;
    case FIELD_USERS:
        *(char ***)place = take_users(reader);
        break;
    case FIELD_COMMAND:
        if (reader->tag == field->tag)
            ((struct command_line *)place)->text = take_text(table, reader);
        else
            ((struct command_line *)place)->words = take_list(table, field, reader);
        break;
    case FIELD_WEIGHTS:
        take_weight(field, reader, place);
        break;
    case FIELD_BOUND:
        take_bound(reader, place);
        break;
    case FIELD_RESOURCES:
        ((struct bound *)place)->named =
            resources_decode(reader, &((struct bound *)place)->amounts, RESOURCE_AMOUNT_MAX);
        break;
    default:
        field_set(field, values, take_number(field, reader));
    }
}

bool field_has_tag(const struct field *field, unsigned tag)
{
    bool takes_two = field->type == FIELD_COMMAND || field->type == FIELD_WEIGHTS;
    return field->size && (tag == field->tag || (takes_two && tag == field->tag + 1));
}

void fields_take(const struct field_table *table, unsigned part, struct codec_reader *reader, void *values)
{
    for (field_rows rows = fields_index(table, part)->members; rows;) {
        const struct field *field = field_rows_take(table, &rows);
        if (field_has_tag(field, reader->tag)) {
            take(table, field, reader, values);
            return;
        }
    }
}

bool fields_decode(const struct field_table *table, unsigned part, struct bytes encoded, void *values)
{
    struct codec_reader reader = codec_read(encoded);
    while (codec_next(&reader))
        fields_take(table, part, &reader, values);
    return !reader.damaged;
}
