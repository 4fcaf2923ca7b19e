#include "base/json/write.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"

/* The text lies behind the node, and is marked as a reference so that cJSON frees only the node. */
static cJSON *make(int type, const char *text, size_t length)
{
    cJSON *value = g_malloc(sizeof *value + (text ? length + 1 : 0));
    *value = (cJSON){.type = type};
    if (text) {
        value->type |= cJSON_IsReference;
        value->valuestring = memcpy(value + 1, text, length);
        value->valuestring[length] = '\0';
    }
    return value;
}

cJSON *json_object(void)
{
    return make(cJSON_Object, NULL, 0);
}

cJSON *json_array(void)
{
    return make(cJSON_Array, NULL, 0);
}

cJSON *json_null(void)
{
    return make(cJSON_NULL, NULL, 0);
}

cJSON *json_bool(bool value)
{
    return make(value ? cJSON_True : cJSON_False, NULL, 0);
}

cJSON *json_integer(int64_t number)
{
    char text[UNITS_TEXT_SIZE];
    units_format_integer(number, text);
    return make(cJSON_Raw, text, strlen(text));
}

cJSON *json_thousandths(int64_t thousandths)
{
    char text[UNITS_TEXT_SIZE];
    units_format_thousandths(thousandths, text);
    return make(cJSON_Raw, text, strlen(text));
}

cJSON *json_time(int64_t wall_ms)
{
    char text[CLOCK_TEXT_SIZE];
    return json_text(wall_ms ? clock_format(wall_ms, text) : NULL);
}

cJSON *json_text(const char *text)
{
    const char *end;
    if (!text)
        return json_null();
    if (g_utf8_validate(text, -1, &end))
        return make(cJSON_String, text, (size_t)(end - text));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return make(cJSON_String, valid, strlen(valid));
}

cJSON *json_texts(const char *const *texts)
{
    cJSON *array = json_array();
    for (; texts && *texts; texts++)
        json_append(array, json_text(*texts));
    return array;
}

cJSON *json_put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_AddItemToObjectCS(object, key, value);
    return value;
}

cJSON *json_put_copy(cJSON *object, const char *key, cJSON *value)
{
    json_put(object, g_utf8_make_valid(key, -1), value);
    value->type &= ~cJSON_StringIsConst;
    return value;
}

cJSON *json_append(cJSON *array, cJSON *value)
{
    cJSON_AddItemToArray(array, value);
    return value;
}

cJSON *json_printed(const GString *text)
{
    return make(cJSON_Raw, text->str, text->len);
}

cJSON *json_compact(cJSON *value)
{
    if (cJSON_IsRaw(value))
        return value;
    g_autoptr(GString) text = g_string_sized_new(1000);
    json_print_and_free(text, value);
    return json_printed(text);
}
