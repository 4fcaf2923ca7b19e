#include "cli/yarn/access.h"

#include <string.h>

#include "base/json/read.h"
#include "base/text.h"

static const cJSON ANYONE = {.type = cJSON_String, .valuestring = "*"};
static const cJSON EVERYONE = {.type = cJSON_Array, .child = (cJSON *)&ANYONE};

static bool is_everyone(const cJSON *users)
{
    return users && users->child && g_str_equal(users->child->valuestring, "*");
}

/* A space in front says that there are no users, unless it only indents a line of its own. */
static char **split_users_from_groups(const struct yarn_property *list)
{
    size_t indent = strspn(list->raw_text, " \t\n");
    bool has_no_users = indent > 0 && !memchr(list->raw_text, '\n', indent);
    g_autofree char *text = g_strconcat(has_no_users ? " " : "", list->text, " ", NULL);
    char **parts = g_strsplit(text, " ", 2);
    g_strstrip(parts[1]);
    return parts;
}

static void add_once(cJSON *users, GHashTable *seen, const char *user)
{
    if (g_hash_table_add(seen, (char *)user))
        cJSON_AddItemToArray(users, cJSON_CreateString(user));
}

const cJSON *access_import(struct import_result *result, cJSON *queue, const struct yarn_property *list,
                           const cJSON *granted)
{
    if (!list)
        return granted ? granted : &EVERYONE;
    g_auto(GStrv) parts = split_users_from_groups(list);
    g_auto(GStrv) names = g_strsplit(parts[0], ",", -1);
    bool is_open = g_str_equal(parts[0], "*") || g_str_equal(parts[1], "*");
    if (!is_open && parts[1][0])
        result_drop(result, list, "Berth has no groups; name the users of %s", parts[1]);
    if (!is_open && is_everyone(granted))
        result_warn(result, list, "it keeps nobody out, since a queue above lets everyone in");

    cJSON *users = cJSON_AddArrayToObject(queue, "submitters");
    g_autoptr(GHashTable) seen = g_hash_table_new(text_hash, g_str_equal);
    if (is_open || is_everyone(granted)) {
        add_once(users, seen, "*");
        return users;
    }
    JSON_EACH(user, granted)
        add_once(users, seen, user->valuestring);
    for (char **name = names; *name; name++) {
        if (text_is_name(g_strstrip(*name), TEXT_NAME_MARKS))
            add_once(users, seen, *name);
        else if (**name)
            result_drop(result, list, "\"%s\" cannot be a user's name", *name);
    }
    return users;
}
