#include "cli/yarn/result.h"

#include "base/json/read.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/queue/queue.h"

/* yarn.scheduler.minimum-allocation-mb, which a container gets that asks for no more. */
enum { DEFAULT_MEMORY_MIB = 1024 };

struct import_result {
    cJSON *queues;
    GHashTable *queues_by_path;
    GTree *dropped, *warnings; /* the keys are the notes */
    struct error *error;
    int refused_line; /* 0 while nothing is refused */
};

static int compare_notes(gconstpointer one, gconstpointer other, G_GNUC_UNUSED gpointer context)
{
    int order = (int)(json_get_integer(one, "line", 0) - json_get_integer(other, "line", 0));
    if (order == 0)
        order = g_strcmp0(json_get_text(one, "setting", NULL), json_get_text(other, "setting", NULL));
    return order ? order : g_strcmp0(json_get_text(one, "reason", NULL), json_get_text(other, "reason", NULL));
}

static cJSON *add_queue(struct import_result *result, const char *path)
{
    cJSON *queue = cJSON_CreateObject();
    cJSON_AddItemToArray(result->queues, queue);
    g_hash_table_insert(result->queues_by_path, cJSON_AddStringToObject(queue, "path", path)->valuestring, queue);
    return queue;
}

struct import_result *result_create(struct error *error)
{
    struct import_result *result = g_new(struct import_result, 1);
    *result = (struct import_result){
        .queues = cJSON_CreateArray(),
        .queues_by_path = g_hash_table_new(text_hash, g_str_equal),
        .dropped = g_tree_new_full(compare_notes, NULL, (GDestroyNotify)cJSON_Delete, NULL),
        .warnings = g_tree_new_full(compare_notes, NULL, (GDestroyNotify)cJSON_Delete, NULL),
        .error = error,
    };
    /* YARN shares by present use alone. */
    cJSON_AddNumberToObject(add_queue(result, "root"), "history", 0);
    return result;
}

static void move_notes(cJSON *array, GTree *notes)
{
    for (GTreeNode *node = g_tree_node_first(notes); node; node = g_tree_node_next(node))
        cJSON_AddItemToArray(array, cJSON_Duplicate(g_tree_node_key(node), true));
    g_tree_unref(notes);
}

bool result_has_queues(const struct import_result *result)
{
    return g_hash_table_size(result->queues_by_path) > 1;
}

cJSON *result_finish(struct import_result *result)
{
    /* Every cluster has this queue. Beside the file's own it would be a way around their limits, and without them it
     * may be the only way in. */
    if (result_has_queues(result) && !g_hash_table_contains(result->queues_by_path, "default"))
        cJSON_AddTrueToObject(add_queue(result, "default"), "closed");
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "queues", result->queues);
    move_notes(cJSON_AddArrayToObject(json, "dropped"), result->dropped);
    move_notes(cJSON_AddArrayToObject(json, "warnings"), result->warnings);
    if (result->refused_line)
        g_clear_pointer(&json, cJSON_Delete);
    g_hash_table_unref(result->queues_by_path);
    g_free(result);
    return json;
}

void result_refuse(struct import_result *result, const struct yarn_property *property, const char *format, ...)
{
    int line = property->text_line ? property->text_line : property->line;
    if (result->refused_line && result->refused_line <= line)
        return;
    result->refused_line = line;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_invalid(result->error, NULL, "%.300s: %s", property->name, cause);
    error_within(result->error, "line %d", line);
}

static void add_note(GTree *notes, const struct yarn_property *property, const char *format, va_list arguments)
{
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    cJSON *note = cJSON_CreateObject();
    cJSON_AddStringToObject(note, "setting", property->name);
    cJSON_AddNumberToObject(note, "line", property->line);
    cJSON_AddStringToObject(note, "reason", reason);
    g_tree_insert(notes, note, NULL);
}

void result_drop(struct import_result *result, const struct yarn_property *property, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(result->dropped, property, format, arguments);
    va_end(arguments);
}

void result_warn(struct import_result *result, const struct yarn_property *property, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(result->warnings, property, format, arguments);
    va_end(arguments);
}

cJSON *result_root(struct import_result *result)
{
    return result->queues->child;
}

cJSON *result_child(struct import_result *result, const cJSON *parent, const char *name,
                    const struct yarn_property *origin)
{
    bool is_top = parent == result_root(result);
    g_autofree char *path = is_top ? g_strdup(name) : g_strjoin(".", json_get_text(parent, "path", ""), name, NULL);
    cJSON *known = g_hash_table_lookup(result->queues_by_path, path);
    struct error error;
    if (!text_is_name(name, QUEUE_NAME_MARKS))
        result_refuse(result, origin, "rename \"%.64s\": a queue's name is 1 to %d letters, digits and marks among %s",
                      name, TEXT_NAME_MAX, QUEUE_NAME_MARKS);
    else if (known == result_root(result))
        result_refuse(result, origin, "a child of root cannot be named root; rename it");
    else if (!queue_path_is_valid(path, &error))
        result_refuse(result, origin, "%s", error.message);
    /* One place is kept for `default`. */
    else if (!known && g_hash_table_size(result->queues_by_path) + 1 >= QUEUE_DRAFTS_MAX)
        result_refuse(result, origin, "at most %d queues can be set at once", QUEUE_DRAFTS_MAX);
    else
        return known ? known : add_queue(result, path);
    return NULL;
}

cJSON *result_group(cJSON *queue, const char *name)
{
    cJSON *group = cJSON_GetObjectItemCaseSensitive(queue, name);
    return group ? group : cJSON_AddObjectToObject(queue, name);
}

void result_put_default_memory(cJSON *leaf)
{
    cJSON *resources = result_group(result_group(leaf, "defaults"), "resources");
    cJSON_AddNumberToObject(resources, "memory", (double)(DEFAULT_MEMORY_MIB * UNITS_MIB));
}
