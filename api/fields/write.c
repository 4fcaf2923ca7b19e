/* Fields as JSON, and who may see them. The functions named *_json return NULL for JSON's null. */
#include "api/fields/fields.h"

#include "api/fields/amounts.h"
#include "base/json/write.h"
#include "base/units.h"

static cJSON *number_json(const struct field *field, int64_t number)
{
    if (field->type == FIELD_DEVICES)
        return amounts_devices_json((uint64_t)number);
    if (number == NEVER && field->traits & FIELD_OR_NEVER)
        return json_text("never");
    if (number == NEVER || number == UNSET || (field->traits & FIELD_NULLABLE && number == field->initial))
        return NULL;
    switch (field->type) {
    case FIELD_BOOL:
        return json_bool(number);
    case FIELD_DURATION:
        return json_thousandths(number);
    case FIELD_TIME:
        return json_time(number);
    case FIELD_CHOICE:
        return json_text(field->choices[number]);
    case FIELD_SIGNAL:
        return json_text(units_signal_name((int)number));
    default:
        return json_integer(number);
    }
}

static cJSON *pairs_json(const char *const *pairs)
{
    cJSON *object = json_object();
    for (; pairs && *pairs; pairs += 2)
        json_put_copy(object, pairs[0], json_text(pairs[1]));
    return object;
}

static cJSON *command_json(const struct command_line *command)
{
    return command->text ? json_text(command->text) : command->words ? json_texts(command->words) : NULL;
}

static cJSON *weights_json(const struct weights *weights)
{
    cJSON *object = weights->count ? json_object() : NULL;
    for (size_t index = 0; index < weights->count; index++)
        json_put_copy(object, weights->items[index].user, cJSON_CreateNumber(weights->items[index].weight));
    return object;
}

static cJSON *value_json(const struct field *field, const void *part, const struct resource_kinds *kinds)
{
    const void *place = field_place(field, part);
    switch (field->type) {
    case FIELD_REAL:
        return *(const double *)place < 0 ? NULL : cJSON_CreateNumber(*(const double *)place);
    case FIELD_TEXT:
    case FIELD_PATH:
        return *(char *const *)place ? json_text(*(char *const *)place) : NULL;
    case FIELD_TEXTS:
    case FIELD_PORTS:
        return json_texts(*(const char *const *const *)place);
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        return pairs_json(*(const char *const *const *)place);
    case FIELD_USERS:
        return *(char **const *)place ? json_texts(*(const char *const *const *)place) : NULL;
    case FIELD_COMMAND:
        return command_json(place);
    case FIELD_WEIGHTS:
        return weights_json(place);
    case FIELD_BOUND:
        return ((const struct bound_setting *)place)->named ? amounts_setting_json(kinds, place) : NULL;
    case FIELD_RESOURCES:
        return ((const struct bound *)place)->named ? amounts_bound_json(kinds, place) : NULL;
    default:
        return number_json(field, field_get(field, part));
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

/* A group leaves out its members that are null. It is null itself if all are, or if a required one is. */
static cJSON *group_json(const struct field_writing *writing, const struct field *group)
{
    if (!writing->values.parts[group->part])
        return NULL;
    cJSON *object = NULL;
    for (const struct field *field = group + 1; field->name; field++) {
        const char *name = field_name_in(field, group);
        if (!name || !is_visible(writing, field))
            continue;
        cJSON *value = value_json(field, writing->values.parts[field->part], writing->kinds);
        if (value) {
            object = object ? object : json_object();
            json_put(object, name, value);
        } else if (field->traits & FIELD_REQUIRED) {
            cJSON_Delete(object);
            return NULL;
        }
    }
    return object;
}

void fields_put(cJSON *object, struct field_values values, const struct resource_kinds *kinds, bool is_owner)
{
    struct field_writing writing = {values, kinds, is_owner};
    FIELDS_EACH(field, values.table) {
        if (!is_visible(&writing, field) || !field_name_in(field, NULL))
            continue;
        cJSON *value = field->type == FIELD_GROUP ? group_json(&writing, field)
                                                  : value_json(field, values.parts[field->part], kinds);
        json_put(object, field->name, value ? value : json_null());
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
