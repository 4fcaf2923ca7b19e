#include "api/fields/ports.h"

#include "base/json/write.h"
#include "base/text.h"

char *ports_variable(const char *name)
{
    g_autofree char *capitals = g_ascii_strup(name, -1);
    return g_strconcat("BERTH_PORT_", g_strdelimit(capitals, "-", '_'), NULL);
}

static bool check_name(const cJSON *name, GHashTable *variables, struct error *error)
{
    if (!text_is_name(name->valuestring, "_-"))
        return json_refuse(name, error, "a name of letters, digits, _ and -, such as \"http\"");
    char *variable = ports_variable(name->valuestring);
    return g_hash_table_add(variables, variable) ||
           error_invalid(error, NULL, "two ports would both be %s; rename one", variable);
}

bool ports_read(const struct json_field *field, const cJSON *value, void *place, struct error *error)
{
    if (cJSON_IsNumber(json_first(value)))
        return json_refuse(value, error, "names, such as [\"http\"], for which Berth chooses the numbers");
    if (!json_read_texts(field, value, place, error))
        return false;
    g_autoptr(GHashTable) variables = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    JSON_EACH(name, value)
        if (!check_name(name, variables, error))
            return json_blame(value, name, error);
    return true;
}

cJSON *ports_json(const struct attempt *attempt)
{
    cJSON *object = json_object();
    if (attempt->port_count == 0)
        return object;
    g_autoptr(job_details_t) details = job_details(attempt->task->job);
    for (unsigned index = 0; index < attempt->port_count; index++)
        json_put_copy(object, details->ports[index], json_integer(attempt->ports[index]));
    return object;
}
