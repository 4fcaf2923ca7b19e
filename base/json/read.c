#include "base/json/read.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

static char *describe(const cJSON *value)
{
    enum { SHOWN = 64 };
    if (cJSON_IsString(value) && strlen(value->valuestring) > SHOWN)
        return g_strdup_printf("a string of %zu bytes", strlen(value->valuestring));
    if (cJSON_IsString(value))
        return g_strdup_printf("\"%s\"", value->valuestring);
    if (cJSON_IsNumber(value))
        return g_strdup_printf("%.15g", value->valuedouble);
    if (cJSON_IsArray(value))
        return g_strdup_printf("an array of %d", cJSON_GetArraySize(value));
    if (cJSON_IsBool(value))
        return g_strdup(cJSON_IsTrue(value) ? "true" : "false");
    return g_strdup(cJSON_IsObject(value) ? "an object" : "null");
}

bool json_refuse(const cJSON *value, struct error *error, const char *wanted_format, ...)
{
    va_list arguments;
    va_start(arguments, wanted_format);
    g_autofree char *wanted = g_strdup_vprintf(wanted_format, arguments);
    va_end(arguments);
    g_autofree char *found = describe(value);
    return error_invalid(error, NULL, "expected %s, but got %s", wanted, found);
}

bool json_blame(const cJSON *parent, const cJSON *member, struct error *error)
{
    if (cJSON_IsObject(parent))
        return error_within(error, "%s", member->string);
    size_t index = 0;
    for (const cJSON *item = parent->child; item != member; item = item->next)
        index++;
    return error_within(error, "[%zu]", index);
}

static bool store(const struct json_field *field, int64_t number, void *place)
{
    if (field->size == sizeof(int8_t))
        *(int8_t *)place = (int8_t)number;
    else if (field->size == sizeof(int16_t))
        *(int16_t *)place = (int16_t)number;
    else if (field->size == sizeof(int32_t))
        *(int32_t *)place = (int32_t)number;
    else
        *(int64_t *)place = number;
    return true;
}

static bool is_bounded(const struct json_field *field)
{
    return field->least != 0 || field->most != 0;
}

static bool is_within(const struct json_field *field, int64_t number)
{
    return !is_bounded(field) || (number >= field->least && number <= field->most);
}

/* Tables */

static const struct json_field *find_field(const struct json_field *fields, const char *name)
{
    for (; fields->name; fields++)
        if (fields->name[0] == name[0] && strcmp(fields->name, name) == 0)
            return fields;
    return NULL;
}

static bool refuse_unknown(const struct json_field *fields, const char *name, struct error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; fields->name; fields++)
        if (fields->read)
            g_ptr_array_add(names, (char *)fields->name);
    g_ptr_array_add(names, NULL);
    return json_refuse_unknown(name, (const char *const *)names->pdata, error);
}

bool json_refuse_unknown(const char *name, const char *const *known, struct error *error)
{
    const char *nearest = text_nearest(name, known);
    if (!nearest)
        return error_invalid(error, name, "unknown field \"%.64s\"; no field is taken here", name);
    return error_invalid(error, name, "unknown field \"%.64s\"; the nearest known one is \"%s\"", name, nearest);
}

static bool read_member(const struct json_field *field, const cJSON *member, void *target, struct error *error)
{
    void *place = (char *)target + field->offset;
    if (cJSON_IsNull(member))
        return true;
    return !field->read || field->read(field, member, place, error) || error_within(error, "%s", field->name);
}

static bool read_fields(const cJSON *object, const struct json_field *fields, bool strict, void *target,
                        struct error *error)
{
    if (!cJSON_IsObject(object))
        return json_refuse(object, error, "an object");
    JSON_EACH(member, object) {
        const struct json_field *field = find_field(fields, member->string);
        if (!field && strict)
            return refuse_unknown(fields, member->string, error);
        if (field && !read_member(field, member, target, error))
            return false;
    }
    for (; fields->name; fields++)
        if (fields->required && !json_get(object, fields->name))
            return error_invalid(error, fields->name, "\"%s\" is required", fields->name);
    return true;
}

bool json_read_fields(const cJSON *object, const struct json_field *fields, void *target, struct error *error)
{
    return read_fields(object, fields, true, target, error);
}

bool json_read_known_fields(const cJSON *object, const struct json_field *fields, void *target, struct error *error)
{
    return read_fields(object, fields, false, target, error);
}

/* Readers */

bool json_read_bool(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!cJSON_IsBool(value))
        return json_refuse(value, error, "true or false");
    *(bool *)place = cJSON_IsTrue(value);
    return true;
}

bool json_read_integer(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    double number = value->valuedouble;
    if (cJSON_IsNumber(value) && fabs(number) <= (double)JSON_INTEGER_MAX && number == floor(number) &&
        is_within(field, (int64_t)number))
        return store(field, (int64_t)number, place);
    if (!is_bounded(field))
        return json_refuse(value, error, "a whole number");
    return json_refuse(value, error, "a whole number from %" PRId64 " to %" PRId64, field->least, field->most);
}

/* A quantity that may be a number or a string. */
struct quantity {
    const char *noun;
    bool (*from)(double number, int64_t *result, struct error *error);
    bool (*parse)(const char *text, int64_t *result, struct error *error);
    const char *(*format)(int64_t result, char out[UNITS_TEXT_SIZE]);
};

static bool read_quantity(const struct quantity *quantity, const struct json_field *field, const cJSON *value,
                          void *place, struct error *error)
{
    int64_t result;
    if (!cJSON_IsNumber(value) && !cJSON_IsString(value))
        return json_refuse(value, error, "%s", quantity->noun);
    if (cJSON_IsNumber(value) ? !quantity->from(value->valuedouble, &result, error)
                              : !quantity->parse(value->valuestring, &result, error))
        return false;
    if (is_within(field, result))
        return store(field, result, place);
    char least[UNITS_TEXT_SIZE], most[UNITS_TEXT_SIZE];
    return json_refuse(value, error, "%s from %s to %s", quantity->noun, quantity->format(field->least, least),
                       quantity->format(field->most, most));
}

bool json_read_thousandths(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    static const struct quantity thousandths = {"a number", units_thousandths_from, units_parse_thousandths,
                                                units_format_thousandths};
    return read_quantity(&thousandths, field, value, place, error);
}

bool json_read_duration(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    static const struct quantity duration = {"a duration", units_duration_from, units_parse_duration,
                                             units_format_duration};
    return read_quantity(&duration, field, value, place, error);
}

bool json_read_signal(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    int number = value->valueint;
    if (cJSON_IsString(value))
        return units_parse_signal(value->valuestring, &number, error) && store(field, number, place);
    if (cJSON_IsNumber(value) && value->valuedouble == number && units_signal_name(number))
        return store(field, number, place);
    return json_refuse(value, error, "a signal's name, such as \"TERM\"");
}

bool json_read_choice(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    int index = cJSON_IsString(value) ? text_index(value->valuestring, field->detail) : -1;
    if (index >= 0)
        return store(field, index, place);
    g_autofree char *choices = g_strjoinv("\", \"", (char **)field->detail);
    return json_refuse(value, error, "one of \"%s\"", choices);
}

bool json_read_text(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!cJSON_IsString(value))
        return json_refuse(value, error, "a string");
    if (!is_within(field, (int64_t)strlen(value->valuestring)))
        return json_refuse(value, error, "a string of %" PRId64 " to %" PRId64 " bytes", field->least, field->most);
    *(const char **)place = value->valuestring;
    return true;
}

bool json_read_name(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!cJSON_IsString(value) || !text_is_name(value->valuestring, field->detail))
        return json_refuse(value, error, "a name of 1 to %d letters, digits and marks among \"%s\"", TEXT_NAME_MAX,
                           (const char *)field->detail);
    *(const char **)place = value->valuestring;
    return true;
}

bool json_read_array(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (!cJSON_IsArray(value))
        return json_refuse(value, error, "an array");
    if (!is_within(field, cJSON_GetArraySize(value)))
        return json_refuse(value, error, "an array of %" PRId64 " to %" PRId64 " items", field->least, field->most);
    return json_read_any(field, value, place, error);
}

bool json_read_texts(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    size_t count = 0;
    if (!json_read_array(field, value, &value, error))
        return false;
    JSON_EACH(item, value) {
        if (!cJSON_IsString(item))
            return json_refuse(item, error, "a string") || json_blame(value, item, error);
        count++;
    }
    const char **texts = *(const char ***)place = g_new(const char *, count + 1);
    JSON_EACH(item, value)
        *texts++ = item->valuestring;
    *texts = NULL;
    return true;
}

bool json_read_any(G_GNUC_UNUSED const struct json_field *field, const cJSON *value, void *place,
                   G_GNUC_UNUSED struct error *error)
{
    *(const cJSON **)place = value;
    return true;
}

/* By key */

const cJSON *json_get(const cJSON *object, const char *key)
{
    const cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_get_text(const cJSON *object, const char *key, const char *otherwise)
{
    const cJSON *member = json_get(object, key);
    return member && cJSON_IsString(member) ? member->valuestring : otherwise;
}

bool json_get_bool(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

static int64_t get_scaled(const cJSON *object, const char *key, double scale, int64_t otherwise)
{
    const cJSON *member = json_get(object, key);
    if (!member || !cJSON_IsNumber(member))
        return otherwise;
    return llround(fmax(-0x1p62, fmin(member->valuedouble * scale, 0x1p62)));
}

int64_t json_get_integer(const cJSON *object, const char *key, int64_t otherwise)
{
    return get_scaled(object, key, 1, otherwise);
}

int64_t json_get_thousandths(const cJSON *object, const char *key, int64_t otherwise)
{
    return get_scaled(object, key, 1000, otherwise);
}

int64_t json_get_time(const cJSON *object, const char *key, int64_t otherwise_ms)
{
    int64_t time_ms;
    return clock_parse(json_get_text(object, key, ""), &time_ms) ? time_ms : otherwise_ms;
}
