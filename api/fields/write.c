/* Fields as JSON, and who may see them. */
#include "api/fields/fields.h"

#include "api/fields/amounts.h"
#include "api/fields/notify.h"
#include "api/fields/outcomes.h"
#include "base/json/write.h"
#include "base/units.h"

static bool is_null_number(const struct field *field, int64_t number)
{
    if (field->type == FIELD_DEVICES || (number == NEVER && field->traits & FIELD_OR_NEVER))
        return false;
    return number == NEVER || number == UNSET || (field->traits & FIELD_NULLABLE && number == field->initial);
}

static bool is_null(const struct field *field, const void *part)
{
    const void *place = field_place(field, part);
    switch (field->type) {
    case FIELD_REAL:
        return *(const double *)place < 0;
    case FIELD_TEXT:
    case FIELD_PATH:
        return !*(char *const *)place;
    case FIELD_TEXTS:
    case FIELD_PORTS:
    case FIELD_OUTCOMES:
    case FIELD_NOTIFY:
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        return false;
    case FIELD_USERS:
        return !*(char **const *)place;
    case FIELD_COMMAND:
        return !((const struct command_line *)place)->text && !((const struct command_line *)place)->words;
    case FIELD_WEIGHTS:
        return ((const struct weights *)place)->count == 0;
    case FIELD_BOUND:
        return !((const struct bound_setting *)place)->named;
    case FIELD_RESOURCES:
        return !((const struct bound *)place)->named;
    default:
        return is_null_number(field, field_get(field, part));
    }
}

static void print_number(GString *out, const struct field *field, int64_t number)
{
    switch (field->type) {
    case FIELD_BOOL:
        json_print_bool(out, number);
        break;
    case FIELD_DURATION:
        if (number == NEVER)
            json_print_text(out, "never");
        else
            json_print_thousandths(out, number);
        break;
    case FIELD_TIME:
        json_print_time(out, number);
        break;
    case FIELD_CHOICE:
        json_print_text(out, field->choices[number]);
        break;
    case FIELD_SIGNAL:
        json_print_text(out, units_signal_name((int)number));
        break;
    case FIELD_DEVICES:
        json_print_and_free(out, amounts_devices_json((uint64_t)number));
        break;
    case FIELD_BYTE_LIMIT:
        if (number == UNITS_UNLIMITED)
            json_print_text(out, "unlimited");
        else
            json_print_integer(out, number);
        break;
    default:
        json_print_integer(out, number);
    }
}

static void print_pairs(GString *out, const char *const *pairs)
{
    json_print_open(out, '{');
    for (; pairs && *pairs; pairs += 2)
        json_print_text(json_any_key(out, pairs[0]), pairs[1]);
    json_print_close(out, '}');
}

static void print_command(GString *out, const struct command_line *command)
{
    if (command->text)
        json_print_text(out, command->text);
    else
        json_print_texts(out, command->words);
}

static void print_weights(GString *out, const struct weights *weights)
{
    json_print_open(out, '{');
    for (size_t index = 0; index < weights->count; index++)
        json_print_real(json_any_key(out, weights->items[index].user), weights->items[index].weight);
    json_print_close(out, '}');
}

/* For a value that is not null. */
static void print_value(GString *out, const struct field *field, const void *part, const struct resource_kinds *kinds)
{
    const void *place = field_place(field, part);
    switch (field->type) {
    case FIELD_REAL:
        json_print_real(out, *(const double *)place);
        break;
    case FIELD_TEXT:
    case FIELD_PATH:
        json_print_text(out, *(char *const *)place);
        break;
    case FIELD_TEXTS:
    case FIELD_PORTS:
    case FIELD_USERS:
        json_print_texts(out, *(const char *const *const *)place);
        break;
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        print_pairs(out, *(const char *const *const *)place);
        break;
    case FIELD_OUTCOMES:
        outcomes_print(out, *(const char *const *const *)place);
        break;
    case FIELD_NOTIFY:
        notify_print(out, *(const char *const *const *)place);
        break;
    case FIELD_COMMAND:
        print_command(out, place);
        break;
    case FIELD_WEIGHTS:
        print_weights(out, place);
        break;
    case FIELD_BOUND:
        json_print_and_free(out, amounts_setting_json(kinds, place));
        break;
    case FIELD_RESOURCES:
        json_print_and_free(out, amounts_bound_json(kinds, place));
        break;
    default:
        print_number(out, field, field_get(field, part));
    }
}

/* The one rule of privacy. A command that is a whole script is private too, so `text` is its value, if it has one. */
static bool is_shown(const struct field *field, const char *text, bool is_owner)
{
    bool is_private = field->traits & FIELD_PRIVATE || (field->type == FIELD_COMMAND && job_command_is_script(text));
    return !(field->traits & FIELD_HIDDEN) && (is_owner || !is_private);
}

struct field_writing {
    struct field_values values;
    const struct resource_kinds *kinds;
    bool is_owner;
};

/* Whether the row has a value here, and the caller may see it. */
static bool is_visible(const struct field_writing *writing, const struct field *field)
{
    const void *part = writing->values.parts[field->part];
    if (field->type == FIELD_GROUP)
        return is_shown(field, NULL, writing->is_owner);
    if (field->type == FIELD_OWN_CODE || !part)
        return false;
    const struct command_line *command = field->type == FIELD_COMMAND ? field_place(field, part) : NULL;
    return is_shown(field, command ? command->text : NULL, writing->is_owner);
}

/* A group leaves out its members that are null. It is null itself if all are, or if a required one is. This then
 * prints nothing, and returns false. */
static bool print_group(GString *out, const struct field_writing *writing, const struct field *group)
{
    if (!writing->values.parts[group->part])
        return false;
    size_t begun = out->len;
    bool has_any = false, lacks_required = false;
    json_print_open(out, '{');
    for (const struct field *field = group + 1; field->name; field++) {
        const char *name = field_name_in(field, group);
        if (!name || !is_visible(writing, field))
            continue;
        const void *part = writing->values.parts[field->part];
        if (is_null(field, part)) {
            lacks_required |= (field->traits & FIELD_REQUIRED) != 0;
            continue;
        }
        print_value(json_key(out, name), field, part, writing->kinds);
        has_any = true;
    }
    json_print_close(out, '}');
    if (has_any && !lacks_required)
        return true;
    g_string_truncate(out, begun);
    return false;
}

/* Of a row that is within no group. */
static void print_outermost(GString *out, const struct field_writing *writing, const struct field *field)
{
    const void *part = writing->values.parts[field->part];
    if (field->type != FIELD_GROUP && !is_null(field, part))
        print_value(out, field, part, writing->kinds);
    else if (field->type != FIELD_GROUP || !print_group(out, writing, field))
        json_print_null(out);
}

field_rows fields_given_in(struct field_values values)
{
    field_rows given = 0;
    for (unsigned part = 0; part < FIELD_PARTS_MAX; part++)
        given |= values.parts[part] ? fields_given(values.table, part, values.parts[part]) : 0;
    return given;
}

/* The fields of a thing that has all its defaults, each after a comma. */
struct default_text {
    GString *text;
    size_t starts[FIELD_ROWS_MAX + 1]; /* by row, and of the row after the last */
    uint8_t outermost[FIELD_ROWS_MAX]; /* by row: itself, or its group */
};

/* A group comes before its members. */
static const struct field *outermost_of(const struct field *field)
{
    const struct field *row = field;
    while (!field_name_in(row, NULL) || (row != field && !field_name_in(field, row)))
        row--;
    return row;
}

static struct default_text *print_defaults(struct field_writing writing)
{
    const struct field_table *table = writing.values.table;
    size_t size = 0;
    FIELDS_EACH(field, table)
        size = MAX(size, field->offset + field->size);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned part = 0; part < FIELD_PARTS_MAX; part++) {
        if (writing.values.parts[part]) {
            g_ptr_array_add(parts, writing.values.parts[part] = g_malloc0(size));
            fields_init(table, part, writing.values.parts[part]);
        }
    }

    struct default_text *defaults = g_new0(struct default_text, 1);
    defaults->text = g_string_new(NULL);
    FIELDS_EACH(field, table) {
        ptrdiff_t row = field - table->rows;
        defaults->outermost[row] = (uint8_t)(outermost_of(field) - table->rows);
        if (defaults->outermost[row] == row && is_visible(&writing, field)) {
            g_string_append_printf(defaults->text, ",\"%s\":", field->name);
            print_outermost(defaults->text, &writing, field);
        }
        defaults->starts[row + 1] = defaults->text->len;
    }
    return defaults;
}

/* It depends on who looks, and on which parts are there. Only the loop thread prints. */
static const struct default_text *default_text_of(const struct field_writing *writing)
{
    static GHashTable *by_table;
    by_table = by_table ? by_table : g_hash_table_new(NULL, NULL);
    struct default_text **variants = g_hash_table_lookup(by_table, writing->values.table);
    if (!variants) {
        variants = g_new0(struct default_text *, 2 << FIELD_PARTS_MAX);
        g_hash_table_insert(by_table, (gpointer)writing->values.table, variants);
    }
    unsigned variant = writing->is_owner;
    for (unsigned part = 0; part < FIELD_PARTS_MAX; part++)
        variant = 2 * variant + (writing->values.parts[part] != NULL);
    if (!variants[variant])
        variants[variant] = print_defaults(*writing);
    return variants[variant];
}

static void copy_defaults(GString *out, const struct default_text *defaults, size_t start, size_t end)
{
    if (start < end)
        buffer_append(json_item(out), defaults->text->str + start + 1, end - start - 1);
}

/* Most fields of most jobs are at their defaults, and every submission is answered with all of them. So the runs of
 * those are copied, and only the others are printed. */
void fields_print(GString *out, struct field_values values, const struct resource_kinds *kinds, bool is_owner)
{
    struct field_writing writing = {values, kinds, is_owner};
    const struct default_text *defaults = default_text_of(&writing);
    field_rows printed = 0;
    for (field_rows given = fields_given_in(values); given;)
        printed |= FIELD_ROW(defaults->outermost[field_rows_take(values.table, &given) - values.table->rows]);
    size_t copied = 0;
    while (printed) {
        const struct field *field = field_rows_take(values.table, &printed);
        const size_t *start = &defaults->starts[field - values.table->rows];
        copy_defaults(out, defaults, copied, start[0]);
        copied = start[1];
        if (is_visible(&writing, field))
            print_outermost(json_key(out, field->name), &writing, field);
    }
    copy_defaults(out, defaults, copied, defaults->text->len);
}

void fields_print_one(GString *out, struct field_values values, const struct field *field, bool is_owner)
{
    struct field_writing writing = {values, NULL, is_owner};
    if (is_visible(&writing, field))
        print_outermost(json_key(out, field->name), &writing, field);
}

void fields_put(cJSON *object, struct field_values values, const struct resource_kinds *kinds, bool is_owner)
{
    struct field_writing writing = {values, kinds, is_owner};
    g_autoptr(GString) text = g_string_new(NULL);
    FIELDS_EACH(field, values.table) {
        if (is_visible(&writing, field) && field_name_in(field, NULL)) {
            print_outermost(g_string_truncate(text, 0), &writing, field);
            json_put(object, field->name, json_printed(text));
        }
    }
}

static void redact(cJSON *object, const struct field_table *table, const struct field *group, bool is_owner)
{
    FIELDS_EACH(field, table) {
        const char *name = cJSON_IsObject(object) ? field_name_in(field, group) : NULL;
        if (name && !is_shown(field, json_get_text(object, name, NULL), is_owner))
            cJSON_DeleteItemFromObjectCaseSensitive(object, name);
        else if (name && field->type == FIELD_GROUP)
            redact(cJSON_GetObjectItemCaseSensitive(object, name), table, field, is_owner);
    }
}

void fields_redact(cJSON *object, const struct field_table *table, bool is_owner)
{
    redact(object, table, NULL, is_owner);
}
