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
    invocation_misuse(error, "\"%s\" is not a number", text);
    return NULL;
}

cJSON *encode_duration(const char *text, struct error *error)
{
    if (!units_is_bare_number(text) || g_ascii_strtod(text, NULL) == 0)
        return encode_word(text, error);
    invocation_misuse(error, "%s needs a unit, such as %ss, %sm or %sh", text, text, text, text);
    return NULL;
}

static cJSON *pair_of(const char *text, flag_encoder *encode, struct error *error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (!parts[0] || !parts[0][0] || !parts[1]) {
        invocation_misuse(error, "\"%s\" is not of the form NAME=VALUE", text);
        return NULL;
    }
    cJSON *value = encode ? encode(parts[1], error) : cJSON_CreateString(parts[1]);
    return value ? encode_object_of(parts[0], value) : NULL;
}

cJSON *encode_pair(const char *text, struct error *error)
{
    return pair_of(text, NULL, error);
}

/* Takes `value`. */
static void merge(cJSON *target, const char *key, cJSON *value, bool appends)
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
            merge(present, member->string, member, appends);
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
        merge(holder, "pairs", pair, false);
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

cJSON *encode_variable(const char *text, struct error *error)
{
    if (strchr(text, '='))
        return encode_pair(text, error);
    if (g_getenv(text))
        return encode_object_of(text, cJSON_CreateString(g_getenv(text)));
    invocation_misuse(error, "%s is not set here: give it as %s=VALUE", text, text);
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

static cJSON *encode_setting(const struct setting *setting, struct error *error)
{
    if (!g_utf8_validate(setting->text, -1, NULL)) {
        invocation_misuse(error, "\"%s\" is not UTF-8", setting->text);
        return NULL;
    }
    if (setting->flag->encode)
        return setting->flag->encode(setting->text, error);
    return setting->flag->value ? cJSON_CreateString(setting->text)
                                : cJSON_CreateBool(g_str_equal(setting->text, "true"));
}

static bool apply(const struct setting *setting, cJSON *target, struct error *error)
{
    g_auto(GStrv) keys = g_strsplit(setting->flag->field, ".", -1);
    if (setting->source != SETTING_FROM_FLAG && json_get(target, keys[0]))
        return true;
    cJSON *value = encode_setting(setting, error);
    if (!value)
        return invocation_blame(setting, error);
    for (guint depth = g_strv_length(keys); depth > 1; depth--)
        value = encode_object_of(keys[depth - 1], value);
    merge(target, keys[0], value, setting->flag->repeats);
    return true;
}

bool body_apply_flags(const struct invocation *invocation, cJSON *target, struct error *error)
{
    for (guint index = 0; index < invocation->settings->len; index++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, index);
        if (setting->flag->field && !apply(setting, target, error))
            return false;
    }
    return true;
}

cJSON *body_of_changes(const struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) changes = cJSON_CreateObject();
    if (!body_apply_flags(invocation, changes, error))
        return NULL;
    if (changes->child)
        return g_steal_pointer(&changes);
    invocation_misuse(error, "nothing to change: give at least one flag");
    return NULL;
}
