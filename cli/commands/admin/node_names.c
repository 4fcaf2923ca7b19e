#include "cli/commands/admin/node_names.h"

#include <string.h>

#include "base/text.h"

struct name_list {
    GPtrArray *names;
    GHashTable *seen;
};

static void add_name(struct name_list *list, const char *name)
{
    if (g_hash_table_add(list->seen, (gpointer)name))
        g_ptr_array_add(list->names, g_strdup(name));
}

static bool add_matches(struct name_list *list, const char *pattern, const cJSON *nodes, struct error *error)
{
    bool any = false;
    JSON_EACH(node, nodes) {
        const char *name = json_get_text(node, "name", "");
        if (g_pattern_match_simple(pattern, name)) {
            add_name(list, name);
            any = true;
        }
    }
    return any || error_set(error, ERROR_NOT_FOUND, "no node matches \"%s\"; patterns know only * and ?", pattern);
}

char **node_names_expand(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) page = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(text_hash, g_str_equal);
    struct name_list list = {names, seen};
    for (char **operand = invocation->operands; *operand; operand++) {
        if (!strpbrk(*operand, "*?")) {
            add_name(&list, *operand);
            continue;
        }
        page = page ? page : remote_list(invocation, "/v1/nodes?brief=true", REMOTE_ALL, error);
        if (!page || !add_matches(&list, *operand, json_get(page, "items"), error))
            return NULL;
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_steal(names, NULL);
}

bool node_names_change(struct invocation *invocation, struct view_change change, struct error *error)
{
    g_auto(GStrv) names = node_names_expand(invocation, error);
    change.names = names;
    return names && view_change(invocation, &change, error);
}
