/* JSON into fields. */
#include <assert.h>
#include <string.h>

#include "api/fields/amounts.h"
#include "api/fields/constraints.h"
#include "api/fields/fields.h"
#include "api/fields/notify.h"
#include "api/fields/outcomes.h"
#include "api/fields/ports.h"
#include "base/text.h"
#include "base/units.h"

#define REAL_LEAST 1e-12

struct field_reading {
    struct field_values values;
    struct kinds_draft *kinds;
    bool is_change;
    struct error *error;

    /* The member of the JSON that is being read, its row, and where its value goes. */
    const struct field *field;
    const cJSON *value;
    void *place;
};

/* With a reader from base/json/read.h, which is given the row's size and bounds. */
static bool read_with(json_reader *read, const struct field_reading *reading)
{
    const struct field *field = reading->field;
    struct json_field bounds = {
        .size = field->size, .least = field->least, .most = field->most, .detail = field->choices};
    return read(&bounds, reading->value, reading->place, reading->error);
}

static bool set_number(const struct field_reading *reading, int64_t number)
{
    field_set(reading->field, reading->values.parts[reading->field->part], number);
    return true;
}

static bool read_bool(const struct field_reading *reading)
{
    bool value;
    return json_read_bool(NULL, reading->value, &value, reading->error) && set_number(reading, value);
}

static bool read_duration(const struct field_reading *reading)
{
    if (reading->field->traits & FIELD_OR_NEVER && g_strcmp0(cJSON_GetStringValue(reading->value), "never") == 0)
        return set_number(reading, NEVER);
    return read_with(json_read_duration, reading);
}

static bool read_devices(const struct field_reading *reading)
{
    uint64_t devices;
    return amounts_read_devices(NULL, reading->value, &devices, reading->error) &&
           set_number(reading, (int64_t)devices);
}

static bool read_byte_limit(const struct field_reading *reading)
{
    const char *text = cJSON_GetStringValue(reading->value);
    int64_t bytes = UNITS_UNLIMITED;
    if (!text)
        return json_read_integer(&(struct json_field){.size = sizeof bytes, .most = UNITS_BYTES_MAX}, reading->value,
                                 reading->place, reading->error);
    return (g_str_equal(text, "unlimited") || units_parse_bytes(text, &bytes, reading->error)) &&
           set_number(reading, bytes);
}

static bool read_real(const struct field *field, const cJSON *value, double *real, struct error *error)
{
    double number = value->valuedouble;
    if (!cJSON_IsNumber(value) || number < 0 || number > (double)field->most)
        return json_refuse(value, error, "a number from 0 to %.15g", (double)field->most);
    if (number > 0 && number < REAL_LEAST)
        return json_refuse(value, error, "0, or at least %g", REAL_LEAST);
    *real = number > 0 ? number : 0; /* never -0 */
    return true;
}

static bool read_text(const struct field_reading *reading)
{
    if (!read_with(json_read_text, reading))
        return false;
    const char **text = reading->place;
    if (reading->values.table->owns_texts)
        *text = g_strdup(*text);
    return reading->field->type != FIELD_PATH || **text == '/' ||
           json_refuse(reading->value, reading->error, "a path that starts with \"/\"");
}

static bool read_texts(const struct field_reading *reading)
{
    if (!read_with(json_read_texts, reading))
        return false;
    for (char **text = *(char ***)reading->place; *text && reading->values.table->owns_texts; text++)
        *text = g_strdup(*text);
    return true;
}

static bool check_user(const char *name, struct error *error)
{
    return text_is_name(name, TEXT_NAME_MARKS) ||
           error_invalid(error, NULL,
                         "\"%.64s\" is no user's name: that is 1 to %d letters, digits and marks among \"%s\"", name,
                         TEXT_NAME_MAX, TEXT_NAME_MARKS);
}

static bool read_users(const struct field_reading *reading)
{
    if (!read_texts(reading))
        return false;
    JSON_EACH(item, reading->value)
        if (strcmp(item->valuestring, "*") != 0 && !check_user(item->valuestring, reading->error))
            return json_blame(reading->value, item, reading->error);
    return true;
}

static bool read_weights(const struct field_reading *reading)
{
    struct weights *weights = reading->place;
    if (!cJSON_IsObject(reading->value))
        return json_refuse(reading->value, reading->error, "an object such as {\"ann\": 1.5}");
    weights->items = g_new(struct weight, cJSON_GetArraySize(reading->value));
    JSON_EACH(member, reading->value) {
        double weight = 0;
        if (cJSON_IsNull(member))
            continue;
        if (!check_user(member->string, reading->error) || !read_real(reading->field, member, &weight, reading->error))
            return json_blame(reading->value, member, reading->error);
        weights->items[weights->count++] = (struct weight){g_strdup(member->string), weight};
    }
    return true;
}

/* A job may set the variables that configure the client, as its tasks may call Berth. */
static bool check_variable(const char *name, struct error *error)
{
    static const char *const allowed[] = {"BERTH_SERVER",  "BERTH_TOKEN", "BERTH_TOKEN_FILE",
                                          "BERTH_CA_CERT", "BERTH_QUEUE", NULL};
    if (!*name || strchr(name, '='))
        return error_invalid(error, NULL, "a variable's name cannot be empty or hold \"=\"");
    if (g_str_has_prefix(name, "BERTH_") && text_index(name, allowed) < 0)
        return error_invalid(error, NULL, "names that start with BERTH_ are set by Berth; choose another name");
    return true;
}

static bool check_pair(const struct field_reading *reading, const cJSON *member)
{
    struct error *error = reading->error;
    bool is_label = reading->field->type == FIELD_LABELS;
    if (is_label ? !constraints_check_label(member->string, error) : !check_variable(member->string, error))
        return false;
    return cJSON_IsString(member) || (reading->is_change && cJSON_IsNull(member)) ||
           json_refuse(member, error, reading->is_change ? "a string, or null" : "a string");
}

static bool check_pairs(const struct field_reading *reading)
{
    const cJSON *object = reading->value;
    struct error *error = reading->error;
    if (!cJSON_IsObject(object))
        return json_refuse(object, error, "an object of strings, such as {\"NAME\": \"value\"}");
    if (reading->field->most && cJSON_GetArraySize(object) > reading->field->most)
        return error_invalid(error, NULL, "a job can have at most %d %s", (int)reading->field->most,
                             reading->field->name);
    JSON_EACH(member, object)
        if (!check_pair(reading, member))
            return json_blame(object, member, error);
    return true;
}

/* Appends the old pairs in their order, each with the value that `changes` gives it if any, less those that it sets to
 * NULL. It takes the names that it has used out of `changes`. Returns the new end. */
static const char **update_pairs(const char **end, const char **old, GHashTable *changes)
{
    for (; *old; old += 2) {
        gpointer value;
        if (!g_hash_table_steal_extended(changes, old[0], NULL, &value))
            value = (char *)old[1];
        if (value) {
            *end++ = old[0];
            *end++ = value;
        }
    }
    return end;
}

/* Pairs that are there already keep their order, lest a change that sets the same values look like a new revision. */
static bool read_pairs(const struct field_reading *reading)
{
    if (!check_pairs(reading))
        return false;
    const char ***list = reading->place;
    g_autofree const char **old = *list;
    size_t most = (old ? g_strv_length((char **)old) : 0) + 2 * (size_t)cJSON_GetArraySize(reading->value);
    const char **end = *list = g_new0(const char *, most + 1);
    g_autoptr(GHashTable) changes = NULL;
    if (old) {
        changes = g_hash_table_new(text_hash, g_str_equal);
        JSON_EACH(member, reading->value)
            g_hash_table_insert(changes, member->string, member->valuestring);
        end = update_pairs(end, old, changes);
    }
    JSON_EACH(member, reading->value) {
        if (member->valuestring && (!old || g_hash_table_contains(changes, member->string))) {
            *end++ = member->string;
            *end++ = member->valuestring;
        }
    }
    return true;
}

static bool check_script(const char *text, struct error *error)
{
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        return error_invalid(error, NULL, "the text starts with a byte-order mark; save it as UTF-8 without one");
    if (job_command_is_script(text) && text[strcspn(text, "\r\n")] == '\r')
        return error_invalid(error, NULL, "the script has Windows line ends (CRLF); save it with LF");
    return true;
}

static bool read_command(const struct field_reading *reading)
{
    struct command_line *command = reading->place;
    const cJSON *value = reading->value;
    if (cJSON_IsString(value) && value->valuestring[strspn(value->valuestring, " \t\r\n")]) {
        command->text = value->valuestring;
        return check_script(command->text, reading->error);
    }
    if (!cJSON_IsArray(value) || !value->child)
        return json_refuse(value, reading->error,
                           "a program and its arguments as an array, or a shell command as a string");
    return json_read_texts(&(struct json_field){0}, value, &command->words, reading->error) &&
           (*command->words[0] || error_invalid(reading->error, "[0]", "the program's name is empty"));
}

static bool read_resources(const struct field_reading *reading)
{
    struct bound_setting read = {0};
    if (!amounts_read(reading->value, AMOUNTS_OF_TASK, reading->kinds, &read, reading->error))
        return false;
    *(struct bound *)reading->place = (struct bound){read.named, read.amounts};
    return true;
}

static bool read_value(const struct field_reading *reading)
{
    switch (reading->field->type) {
    case FIELD_BOOL:
        return read_bool(reading);
    case FIELD_INTEGER:
        return read_with(json_read_integer, reading);
    case FIELD_DURATION:
        return read_duration(reading);
    case FIELD_CHOICE:
        return read_with(json_read_choice, reading);
    case FIELD_SIGNAL:
        return read_with(json_read_signal, reading);
    case FIELD_DEVICES:
        return read_devices(reading);
    case FIELD_BYTE_LIMIT:
        return read_byte_limit(reading);
    case FIELD_REAL:
        return read_real(reading->field, reading->value, reading->place, reading->error);
    case FIELD_TEXT:
    case FIELD_PATH:
        return read_text(reading);
    case FIELD_TEXTS:
        return read_texts(reading);
    case FIELD_OUTCOMES:
        return read_with(outcomes_read, reading);
    case FIELD_NOTIFY:
        return read_with(notify_read, reading);
    case FIELD_PORTS:
        return read_with(ports_read, reading);
    case FIELD_LABELS:
    case FIELD_VARIABLES:
        return read_pairs(reading);
    case FIELD_USERS:
        return read_users(reading);
    case FIELD_COMMAND:
        return read_command(reading);
    case FIELD_WEIGHTS:
        return read_weights(reading);
    case FIELD_BOUND:
        return amounts_read(reading->value, AMOUNTS_OF_BOUND, reading->kinds, reading->place, reading->error);
    case FIELD_RESOURCES:
        return read_resources(reading);
    case FIELD_OWN_CODE:
    case FIELD_GROUP:
    case FIELD_TIME: /* only ever shown */
        break;
    }
    g_assert_not_reached();
}

/* The name under which this object may hold the field, or NULL if it may not. */
static const char *accepted_name(const struct field_reading *reading, const struct field *field,
                                 const struct field *group)
{
    return !reading->is_change || field->traits & FIELD_ANY_CHANGE ? field_name_in(field, group) : NULL;
}

/* The row for a member of the object. Comparing first letters spares most rows a search for their dot. */
static const struct field *find(const struct field_reading *reading, const struct field *group, const char *name)
{
    FIELDS_EACH(field, reading->values.table)
        if ((group || field->name[0] == name[0]) && g_strcmp0(accepted_name(reading, field, group), name) == 0)
            return field;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FIELDS_EACH(field, reading->values.table)
        if (accepted_name(reading, field, group) && !(field->traits & FIELD_READ_ONLY))
            g_ptr_array_add(names, (char *)field_name_in(field, group));
    g_ptr_array_add(names, NULL);
    json_refuse_unknown(name, (const char *const *)names->pdata, reading->error);
    return NULL;
}

static bool read_object(struct field_reading reading, const struct field *group);

static bool read_member(struct field_reading *reading)
{
    const struct field *field = reading->field;
    bool is_null = cJSON_IsNull(reading->value);
    if (field->type == FIELD_GROUP)
        return is_null || read_object(*reading, field);
    if (field->type == FIELD_OWN_CODE)
        return true;
    void *part = reading->values.parts[field->part];
    assert(part);
    /* A value replaces the old one, except that variables are merged into it. Null is the same as absent, except that
     * in a change it clears a field that can be cleared. */
    bool is_merged = field->type == FIELD_VARIABLES;
    bool null_clears = reading->is_change && (field->traits & FIELD_NULLABLE || is_merged);
    if (is_null ? null_clears : !is_merged)
        field_clear(reading->values.table, field, part);
    reading->place = field_place(field, part);
    return is_null || read_value(reading);
}

static bool read_object(struct field_reading reading, const struct field *group)
{
    const cJSON *object = reading.value;
    if (!cJSON_IsObject(object))
        return json_refuse(object, reading.error, "an object");
    JSON_EACH(member, object) {
        reading.value = member;
        if (!(reading.field = find(&reading, group, member->string)))
            return false;
        if (!read_member(&reading))
            return error_within(reading.error, "%s", member->string);
    }
    field_rows required = 0;
    for (unsigned part = 0; part < FIELD_PARTS_MAX && !reading.is_change; part++)
        required |= fields_index(reading.values.table, part)->required;
    while (required) {
        const char *name = field_name_in(field_rows_take(reading.values.table, &required), group);
        if (name && !json_get(object, name))
            return error_invalid(reading.error, name, "\"%s\" is required", name);
    }
    return true;
}

bool fields_read(const cJSON *object, struct field_values values, struct kinds_draft *kinds, struct error *error)
{
    return read_object((struct field_reading){values, kinds, false, error, .value = object}, NULL);
}

bool fields_read_change(const cJSON *object, struct field_values values, struct error *error)
{
    return read_object((struct field_reading){values, NULL, true, error, .value = object}, NULL);
}
