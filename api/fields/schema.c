/* Fields as OpenAPI's schemas. */
#include <string.h>

#include "api/fields/fields.h"
#include "base/json/write.h"
#include "base/units.h"

#define REF(name) "{'$ref': '#/components/schemas/" name "'}"
#define TEXTS "{'type': 'array', 'items': {'type': 'string'}}"
#define PAIRS(value) "{'type': 'object', 'additionalProperties': {'type': " value "}}"

/* The schema of each type, with ' for ". A use that has none of its own takes that of FIELD_IN_REQUEST. */
static const struct {
    const char *by_use[FIELD_IN_ANSWER + 1];
    const char *least, *most; /* the keywords of its bounds */
} TYPES[] = {
    [FIELD_BOOL] = {{"{'type': 'boolean'}"}},
    [FIELD_INTEGER] = {{"{'type': 'integer'}"}, "minimum", "maximum"},
    [FIELD_DURATION] = {{REF("Duration"), NULL, "{'type': 'number'}"}},
    [FIELD_TIME] = {{"{'type': 'string', 'format': 'date-time'}"}},
    [FIELD_CHOICE] = {{"{'type': 'string'}"}},
    [FIELD_SIGNAL] = {{"{'type': ['string', 'integer']}", NULL, "{'type': 'string'}"}},
    [FIELD_DEVICES] = {{"{'type': 'array', 'items': {'type': 'integer', 'minimum': 0, 'maximum': 63}}"}},
    [FIELD_BYTE_LIMIT] = {{"{'type': ['integer', 'string'], 'examples': [0, '8Mi', 'unlimited']}"}},
    [FIELD_REAL] = {{"{'type': 'number'}"}, "minimum", "maximum"},
    [FIELD_TEXT] = {{"{'type': 'string'}"}, .most = "maxLength"},
    [FIELD_PATH] = {{"{'type': 'string', 'pattern': '^/'}"}, .most = "maxLength"},
    [FIELD_TEXTS] = {{TEXTS}, .most = "maxItems"},
    [FIELD_PORTS] = {{TEXTS}, .most = "maxItems"},
    [FIELD_OUTCOMES] = {{"{'type': 'array', 'items': {'type': ['string', 'integer']}}"}, .most = "maxItems"},
    [FIELD_NOTIFY] = {{"{'type': 'array', 'items': " REF("Notify") "}"}, .most = "maxItems"},
    [FIELD_LABELS] = {{PAIRS("'string'")}, .most = "maxProperties"},
    [FIELD_VARIABLES] = {{PAIRS("'string'"), PAIRS("['string', 'null']")}},
    [FIELD_USERS] = {{TEXTS}},
    [FIELD_COMMAND] = {{REF("Command")}},
    [FIELD_WEIGHTS] = {{PAIRS("['number', 'null'], 'minimum': 0")}},
    [FIELD_BOUND] = {{REF("Bound")}},
    [FIELD_RESOURCES] = {{REF("Amounts")}},
};

G_STATIC_ASSERT(GPU_DEVICES_MAX == 64);

static cJSON *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return cJSON_Parse(json);
}

/* The object's member, which is first added with `make` if it is missing. */
static cJSON *member(cJSON *object, const char *key, cJSON *make(void))
{
    cJSON *found = cJSON_GetObjectItemCaseSensitive(object, key);
    return found ? found : json_put(object, key, make());
}

static void allow_null(cJSON *schema)
{
    cJSON *type = cJSON_DetachItemFromObjectCaseSensitive(schema, "type");
    if (type) {
        cJSON *types = json_put(schema, "type", cJSON_IsArray(type) ? type : json_array());
        if (types != type)
            json_append(types, type);
        json_append(types, json_text("null"));
    } else { /* a reference */
        cJSON *choices = json_put(schema, "anyOf", json_array());
        cJSON_AddItemToObject(json_append(choices, json_object()), "$ref",
                              cJSON_DetachItemFromObjectCaseSensitive(schema, "$ref"));
        json_append(choices, parse("{'type': 'null'}"));
    }
    if (json_get(schema, "enum"))
        json_append(member(schema, "enum", json_array), json_null());
}

/* Says nothing of a default that stands for "none" or "inherited". */
static void put_default(cJSON *schema, const struct field *field)
{
    int64_t initial = field->initial;
    if (initial == NEVER || initial == UNSET || initial < field->least || field->traits & FIELD_NULLABLE)
        return;
    if (field->type == FIELD_BOOL)
        json_put(schema, "default", json_bool(initial));
    else if (field->type == FIELD_INTEGER || field->type == FIELD_REAL)
        json_put(schema, "default", json_integer(initial));
    else if (field->type == FIELD_DURATION)
        json_put(schema, "default", json_thousandths(initial));
    else if (field->type == FIELD_CHOICE || field->type == FIELD_SIGNAL)
        json_put(schema, "default",
                 json_text(field->choices ? field->choices[initial] : units_signal_name((int)initial)));
}

static cJSON *value_schema(const struct field *field, enum field_use use)
{
    const char *const *by_use = TYPES[field->type].by_use;
    cJSON *schema = parse(by_use[use] ? by_use[use] : by_use[FIELD_IN_REQUEST]);
    if (field->choices)
        json_put(schema, "enum", json_texts(field->choices));
    if (use != FIELD_IN_ANSWER && field->most && TYPES[field->type].least)
        json_put(schema, TYPES[field->type].least, json_integer(field->least));
    if (use != FIELD_IN_ANSWER && field->most && TYPES[field->type].most)
        json_put(schema, TYPES[field->type].most, json_integer(field->most));
    if (use == FIELD_IN_REQUEST)
        put_default(schema, field);
    if (use == FIELD_IN_REQUEST && field->traits & FIELD_HIDDEN)
        json_put(schema, "writeOnly", json_bool(true));
    g_autofree char *description = g_strconcat(
        field->help, ".", use == FIELD_IN_ANSWER && field->type == FIELD_DURATION ? " In seconds." : "",
        use == FIELD_IN_ANSWER && field->traits & FIELD_PRIVATE ? " Shown to the owner and admins." : "",
        use == FIELD_IN_CHANGE && field->traits & FIELD_CHANGES_IN_SERVICE ? " Only in a service." : "", NULL);
    json_put(schema, "description", json_text(description));
    return schema;
}

static bool belongs(const struct field *field, const struct field_schema *schema)
{
    if (field->type == FIELD_OWN_CODE || (schema->within && field->part != schema->part))
        return false;
    if (schema->use == FIELD_IN_CHANGE)
        return field->traits & FIELD_ANY_CHANGE;
    return schema->use == FIELD_IN_REQUEST || !(field->traits & FIELD_HIDDEN);
}

static bool is_required(const struct field *field, const struct field_schema *schema)
{
    if (schema->is_all_required)
        return !(field->traits & FIELD_PRIVATE) && field->type != FIELD_COMMAND;
    return schema->use == FIELD_IN_REQUEST && field->traits & FIELD_REQUIRED;
}

static void describe(cJSON *schemas, cJSON *object, const struct field_schema *schema, const struct field *group);

/* A reference to the group's schema, which all uses share, and which the first adds. */
static cJSON *group_schema(cJSON *schemas, const struct field_schema *schema, const struct field *group)
{
    if (!json_get(schemas, group->schema)) {
        struct field_schema shared = {group->schema, schema->table, FIELD_IN_REQUEST, schema->is_all_nullable};
        cJSON *object = json_put(schemas, shared.name, parse("{'type': 'object', 'additionalProperties': false}"));
        describe(schemas, object, &shared, group);
    }
    g_autofree char *reference = g_strdup_printf(REF("%s"), group->schema);
    return parse(reference);
}

static void describe(cJSON *schemas, cJSON *object, const struct field_schema *schema, const struct field *group)
{
    FIELDS_EACH(field, schema->table) {
        const char *name = belongs(field, schema) ? field_name_in(field, group) : NULL;
        if (!name)
            continue;
        cJSON *property =
            field->type == FIELD_GROUP ? group_schema(schemas, schema, field) : value_schema(field, schema->use);
        if (schema->is_all_nullable || field->type == FIELD_GROUP || field->traits & FIELD_NULLABLE ||
            (schema->use == FIELD_IN_CHANGE && field->type == FIELD_VARIABLES))
            allow_null(property);
        json_put(member(object, "properties", json_object), name, property);
        if (is_required(field, schema))
            json_append(member(object, "required", json_array), json_text(name));
    }
}

void fields_describe(cJSON *schemas, const struct field_schema *schema)
{
    cJSON *object = member(schemas, schema->name, json_object);
    if (schema->within)
        object = member(member(object, "properties", json_object), schema->within, json_object);
    describe(schemas, object, schema, NULL);
}
