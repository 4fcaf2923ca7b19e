#include "cli/slurm/job/environment.h"

#include "cli/caller.h"
#include "cli/flags/encode.h"

#include <string.h>

/* Only at the start of an item or a value, and if it is closed, so that an apostrophe is text. */
static bool opens_quote(const char *at, const GString *item)
{
    return strchr("'\"", *at) && strchr(at + 1, *at) && (item->len == 0 || g_str_has_suffix(item->str, "="));
}

GStrv environment_export_items(const char *text)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    g_autoptr(GString) item = g_string_new(NULL);
    for (char quote = 0;; text++) {
        if (!*text || (*text == ',' && !quote)) {
            if (item->len > 0)
                g_strv_builder_add(items, item->str);
            if (!*text)
                return g_strv_builder_end(items);
            g_string_truncate(item, 0);
        } else if (quote ? *text == quote : opens_quote(text, item)) {
            quote = (char)(quote ? 0 : *text);
        } else {
            g_string_append_c(item, *text);
        }
    }
}

static bool is_word(const char *item, const char *word)
{
    return g_ascii_strcasecmp(item, word) == 0;
}

bool environment_exports_all(const char *export)
{
    g_auto(GStrv) items = environment_export_items(export ? export : "ALL");
    for (char **item = items; *item; item++)
        if (is_word(*item, "ALL"))
            return true;
    return false;
}

static bool add_named(const char *item, cJSON *named, struct error *error)
{
    g_autofree char *name = g_strndup(item, strcspn(item, "="));
    const char *value = item[strlen(name)] ? item + strlen(name) + 1 : g_getenv(name);
    if (!*name || (value && !g_utf8_validate(value, -1, NULL)))
        return error_invalid(error, NULL, "\"%s\" is not NAME or NAME=VALUE, with a value in UTF-8", item);
    if (value)
        encode_merge(named, name, cJSON_CreateString(value), false);
    return true;
}

bool environment_export(const char *export, cJSON *inherited, cJSON *named, struct error *error)
{
    bool exports_all = environment_exports_all(export);
    g_autoptr(cJSON) own = caller_environment();
    JSON_EACH(variable, own) {
        /* The server would lower an inherited number of threads. */
        cJSON *target = g_str_equal(variable->string, "OMP_NUM_THREADS") ? named : inherited;
        if (exports_all || g_str_has_prefix(variable->string, "SLURM_"))
            cJSON_AddStringToObject(target, variable->string, variable->valuestring);
    }
    g_auto(GStrv) items = environment_export_items(export ? export : "");
    for (char **item = items; *item; item++)
        if (!is_word(*item, "ALL") && !is_word(*item, "NONE") && !is_word(*item, "NIL") &&
            !add_named(*item, named, error))
            return false;
    return true;
}
