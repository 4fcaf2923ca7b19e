/* Fields as JSON, and who may see them. */
#include "base/json/write.h"
#include "api/fields/amounts.h"
#include "api/fields/fields.h"
#include "base/units.h"

/* Here NULL stands for JSON's null. */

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

/* The one rule of privacy. `text` is the value, if that is a command as one string. */
static bool is_shown(const struct field *field, const char *text, bool is_owner)
{
    bool is_private = field->traits & FIELD_PRIVATE || (field->type == FIELD_COMMAND && job_command_is_script(text));
    return !(field->traits & FIELD_HIDDEN) && (is_owner || !is_private);
}

struct writing {
    struct field_values values;
    const struct resource_kinds *kinds;
    bool is_owner;
};

static bool has_value(const struct writing *writing, const struct field *field)
{
    const void *part = field->size ? writing->values.parts[field->part] : NULL;
    const struct command_line *command = part && field->type == FIELD_COMMAND ? field_place(field, part) : NULL;
    return part && is_shown(field, command ? command->text : NULL, writing->is_owner);
}

/* A group leaves out what is null, and is null itself without a member that it needs, or without any. */
static cJSON *group_json(const struct writing *writing, const struct field *group)
{
    cJSON *object = NULL;
    for (const struct field *field = group + 1; field->name && writing->values.parts[group->part]; field++) {
        const char *name = has_value(writing, field) ? field_name_in(field, group) : NULL;
        cJSON *value = name ? value_json(field, writing->values.parts[field->part], writing->kinds) : NULL;
        if (value) {
            json_put(object ? object : (object = json_object()), name, value);
        } else if (name && field->traits & FIELD_REQUIRED) {
            cJSON_Delete(object);
            return NULL;
        }
    }
    return object;
}

void fields_put(cJSON *object, struct field_values values, const struct resource_kinds *kinds, bool is_owner)
{
    struct writing writing = {values, kinds, is_owner};
    FIELDS_EACH(field, values.table) {
        if (field->type != FIELD_GROUP && !(has_value(&writing, field) && field_name_in(field, NULL)))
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
