#include "integration/api/schema.h"

#include <criterion/criterion.h>
#include <math.h>

#include "api/routes/cluster/openapi.h"
#include "support/server.h"

const cJSON *schema_document(void)
{
    static cJSON *document;
    struct error error;
    g_autoptr(GString) text = document ? NULL : openapi_document();
    if (text)
        document = json_parse(text->str, text->len, &error);
    cr_assert(document, "%s", error.message);
    return document;
}

const cJSON *schema_resolve(const cJSON *object)
{
    const char *reference = json_get_text(object, "$ref", NULL);
    if (!reference)
        return object;
    g_auto(GStrv) steps = g_strsplit(reference, "/", -1);
    object = schema_document();
    for (char **step = steps + 1; *step; step++)
        object = json_get(object, *step);
    cr_assert(object, "%s leads nowhere", reference);
    return object;
}

static bool is_of_type(const cJSON *value, const cJSON *type)
{
    static const struct {
        const char *name;
        cJSON_bool (*holds)(const cJSON *value);
    } types[] = {{"null", cJSON_IsNull},     {"boolean", cJSON_IsBool}, {"number", cJSON_IsNumber},
                 {"string", cJSON_IsString}, {"array", cJSON_IsArray},  {"object", cJSON_IsObject}};
    JSON_EACH(one, type)
        if (is_of_type(value, one))
            return true;
    for (size_t index = 0; index < G_N_ELEMENTS(types); index++)
        if (g_strcmp0(type->valuestring, types[index].name) == 0)
            return types[index].holds(value);
    return g_strcmp0(type->valuestring, "integer") == 0 && cJSON_IsNumber(value) &&
           value->valuedouble == floor(value->valuedouble);
}

static bool is_among(const cJSON *value, const cJSON *choices)
{
    JSON_EACH(choice, choices)
        if (cJSON_Compare(choice, value, true))
            return true;
    return false;
}

static const char *objection_of_all(const cJSON *schemas, const cJSON *value)
{
    const char *all = "";
    JSON_EACH(schema, schemas) {
        const char *objection = schema_objection(schema, value);
        if (!objection)
            return NULL;
        all = textf("%s (%s)", all, objection);
    }
    return all;
}

static const char *objection_to_members(const cJSON *schema, const cJSON *value)
{
    JSON_EACH(name, json_get(schema, "required"))
        if (!cJSON_GetObjectItemCaseSensitive(value, name->valuestring))
            return textf(" lacks %s", name->valuestring);
    JSON_EACH(member, value) {
        const char *key = member->string;
        const cJSON *own = key ? json_get(json_get(schema, "properties"), key) : json_get(schema, "items");
        own = own ? own : json_get(schema, "additionalProperties");
        const char *objection = cJSON_IsObject(own) ? schema_objection(own, member) : " is not described";
        if (objection)
            return textf(".%s%s", key ? key : "[]", objection);
    }
    return NULL;
}

const char *schema_objection(const cJSON *schema, const cJSON *value)
{
    schema = schema_resolve(schema);
    const cJSON *type = json_get(schema, "type"), *choices = json_get(schema, "enum");
    const char *pattern = json_get_text(schema, "pattern", NULL);
    if (g_str_equal(json_get_text(schema, "format", ""), "date-time"))
        pattern = "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?Z$";
    if (json_get(schema, "anyOf"))
        return objection_of_all(json_get(schema, "anyOf"), value);
    if (!type)
        return NULL;
    if (!is_of_type(value, type))
        return " is of another type";
    if (choices && !is_among(value, choices))
        return " is none of the choices";
    if (pattern && cJSON_IsString(value) && !g_regex_match_simple(pattern, value->valuestring, 0, 0))
        return " is of another form";
    return cJSON_IsObject(value) || cJSON_IsArray(value) ? objection_to_members(schema, value) : NULL;
}
