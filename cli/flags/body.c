#include "cli/flags/body.h"

static cJSON *encode_setting(const struct setting *setting, struct error *error)
{
    /* That encoder checks for itself, as it must not show a value. */
    if (setting->flag->encode != encode_variable && !g_utf8_validate(setting->text, -1, NULL)) {
        flag_misuse(error, "\"%s\" is not UTF-8", setting->text);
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
    encode_merge(target, keys[0], value, setting->flag->repeats);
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
    flag_misuse(error, "nothing to change: give at least one flag");
    return NULL;
}
