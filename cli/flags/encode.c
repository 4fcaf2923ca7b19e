#include "cli/flags/encode.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

cJSON *encode_object_of(const char *key, cJSON *value)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, key, value);
    return object;
}

static bool is_none(const char *text)
{
    return g_str_equal(text, "none");
}

cJSON *encode_word(const char *text, struct error *error G_GNUC_UNUSED)
{
    return is_none(text) ? cJSON_CreateNull() : cJSON_CreateString(text);
}

cJSON *encode_number(const char *text, struct error *error)
{
    if (is_none(text))
        return cJSON_CreateNull();
    double number = g_ascii_strtod(text, NULL);
    if (units_is_bare_number(text + (text[0] == '-' || text[0] == '+')) && isfinite(number))
        return cJSON_CreateNumber(number);
    flag_misuse(error, "\"%s\" is not a number", text);
    return NULL;
}

cJSON *encode_duration(const char *text, struct error *error)
{
    if (!units_is_bare_number(text) || g_ascii_strtod(text, NULL) == 0)
        return encode_word(text, error);
    flag_misuse(error, "%s needs a unit, such as %ss, %sm or %sh", text, text, text, text);
    return NULL;
}

cJSON *encode_byte_limit(const char *text, struct error *error)
{
    if (!units_is_bare_number(text) || g_ascii_strtod(text, NULL) == 0)
        return encode_word(text, error);
    flag_misuse(error, "%s needs a unit, such as %sKi or %sMi", text, text, text);
    return NULL;
}

static cJSON *pair_of(const char *text, flag_encoder *encode, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (!parts[0] || !parts[0][0] || !parts[1]) {
        flag_misuse(error, "\"%s\" is not of the form NAME=VALUE", text);
        return NULL;
    }
    cJSON *value = encode ? encode(parts[1], error) : cJSON_CreateString(parts[1]);
    return value ? encode_object_of(parts[0], value) : NULL;
}

cJSON *encode_pair(const char *text, struct error *error)
{
    return pair_of(text, NULL, error);
}

void encode_merge(cJSON *target, const char *key, cJSON *value, bool appends)
{
    cJSON *present = cJSON_GetObjectItemCaseSensitive(target, key);
    bool joins =
        cJSON_IsObject(value) ? cJSON_IsObject(present) : appends && cJSON_IsArray(value) && cJSON_IsArray(present);
    if (!joins) {
        cJSON_DeleteItemFromObjectCaseSensitive(target, key);
        cJSON_AddItemToObject(target, key, value);
        return;
    }
    while (value->child) {
        cJSON *member = cJSON_DetachItemViaPointer(value, value->child);
        if (member->string)
            encode_merge(present, member->string, member, appends);
        else
            cJSON_AddItemToArray(present, member);
    }
    cJSON_Delete(value);
}

static cJSON *pairs_of(const char *text, flag_encoder *encode, struct error *error)
{
    if (is_none(text))
        return cJSON_CreateNull();
    if (!text[0])
        return pair_of(text, encode, error);
    g_autoptr(cJSON) holder = encode_object_of("pairs", cJSON_CreateObject());
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        cJSON *pair = pair_of(g_strstrip(*part), encode, error);
        if (!pair)
            return NULL;
        encode_merge(holder, "pairs", pair, false);
    }
    return cJSON_DetachItemViaPointer(holder, holder->child);
}

static cJSON *encode_amount(const char *text, struct error *error)
{
    return units_is_bare_number(text) ? encode_number(text, error) : encode_word(text, error);
}

cJSON *encode_resources(const char *text, struct error *error)
{
    bool is_percentage = g_str_has_suffix(text, "%") && !strchr(text, '=');
    return is_percentage ? cJSON_CreateString(text) : pairs_of(text, encode_amount, error);
}

cJSON *encode_weights(const char *text, struct error *error)
{
    return pairs_of(text, encode_number, error);
}

static cJSON *list_of(const char *text, flag_encoder *encode, struct error *error)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        cJSON *item = encode ? encode(g_strstrip(*part), error) : cJSON_CreateString(g_strstrip(*part));
        if (!item)
            return NULL;
        cJSON_AddItemToArray(list, item);
    }
    return g_steal_pointer(&list);
}

cJSON *encode_list(const char *text, struct error *error)
{
    return list_of(text, NULL, error);
}

cJSON *encode_item(const char *text, struct error *error G_GNUC_UNUSED)
{
    return cJSON_CreateStringArray(&text, 1);
}

/* No message shows the value, which may be a secret. */
cJSON *encode_variable(const char *text, struct error *error)
{
    const char *equals = strchrnul(text, '=');
    g_autofree char *name = g_strndup(text, (size_t)(equals - text));
    const char *value = *equals ? equals + 1 : g_getenv(name);
    if (!*name)
        flag_misuse(error, "a variable needs a name: give it as NAME=VALUE");
    else if (!g_utf8_validate(name, -1, NULL))
        flag_misuse(error, "the name \"%s\" is not UTF-8", name);
    else if (!value)
        flag_misuse(error, "%s is not set here: give it as %s=VALUE", name, name);
    else if (!g_utf8_validate(value, -1, NULL))
        flag_misuse(error, "the value of %s is not UTF-8", name);
    else
        return encode_object_of(name, cJSON_CreateString(value));
    return NULL;
}

cJSON *encode_users(const char *text, struct error *error)
{
    return is_none(text) ? cJSON_CreateNull() : encode_list(text, error);
}

cJSON *encode_numbers(const char *text, struct error *error)
{
    return list_of(is_none(text) ? "" : text, encode_number, error);
}

cJSON *encode_outcomes(const char *text, struct error *error)
{
    return list_of(is_none(text) ? "" : text, encode_amount, error);
}

cJSON *encode_notify(const char *text, struct error *error G_GNUC_UNUSED)
{
    static const char *const keys[] = {"hook", "on", "to"};
    g_auto(GStrv) parts = g_strsplit(text, ":", G_N_ELEMENTS(keys));
    cJSON *list = cJSON_CreateArray(), *entry = cJSON_CreateObject();
    for (size_t index = 0; index < G_N_ELEMENTS(keys) && parts[index]; index++)
        if (*parts[index])
            cJSON_AddStringToObject(entry, keys[index], parts[index]);
    cJSON_AddItemToArray(list, entry);
    return list;
}
