#include "cli/yarn/result.h"

#include "base/json/read.h"
#include "base/text.h"
#include "base/units.h"
#include "service/model/queue/queue.h"

/* yarn.scheduler.minimum-allocation-mb, which a container gets that asks for no more. */
enum { DEFAULT_MEMORY_MIB = 1024 };

struct outcome {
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

static cJSON *add_queue(struct outcome *outcome, const char *path)
{
    cJSON *queue = cJSON_CreateObject();
    cJSON_AddItemToArray(outcome->queues, queue);
    g_hash_table_insert(outcome->queues_by_path, cJSON_AddStringToObject(queue, "path", path)->valuestring, queue);
    return queue;
}

struct outcome *outcome_create(struct error *error)
{
    struct outcome *outcome = g_new(struct outcome, 1);
    *outcome = (struct outcome){
        .queues = cJSON_CreateArray(),
        .queues_by_path = g_hash_table_new(text_hash, g_str_equal),
        .dropped = g_tree_new_full(compare_notes, NULL, (GDestroyNotify)cJSON_Delete, NULL),
        .warnings = g_tree_new_full(compare_notes, NULL, (GDestroyNotify)cJSON_Delete, NULL),
        .error = error,
    };
    add_queue(outcome, "root");
    return outcome;
}

static void move_notes(cJSON *array, GTree *notes)
{
    for (GTreeNode *node = g_tree_node_first(notes); node; node = g_tree_node_next(node))
        cJSON_AddItemToArray(array, cJSON_Duplicate(g_tree_node_key(node), true));
    g_tree_unref(notes);
}

bool outcome_has_queues(const struct outcome *outcome)
{
    return g_hash_table_size(outcome->queues_by_path) > 1;
}

cJSON *outcome_finish(struct outcome *outcome)
{
    /* Every cluster has this queue. Beside the file's own it would be a way around their limits, and without them it
     * may be the only way in. */
    if (outcome_has_queues(outcome) && !g_hash_table_contains(outcome->queues_by_path, "default"))
        cJSON_AddTrueToObject(add_queue(outcome, "default"), "closed");
    cJSON *result = cJSON_CreateObject();
    cJSON_AddItemToObject(result, "queues", outcome->queues);
    move_notes(cJSON_AddArrayToObject(result, "dropped"), outcome->dropped);
    move_notes(cJSON_AddArrayToObject(result, "warnings"), outcome->warnings);
    if (outcome->refused_line)
        g_clear_pointer(&result, cJSON_Delete);
    g_hash_table_unref(outcome->queues_by_path);
    g_free(outcome);
    return result;
}

void outcome_refuse(struct outcome *outcome, const struct entry *entry, const char *format, ...)
{
    int line = entry->text_line ? entry->text_line : entry->line;
    if (outcome->refused_line && outcome->refused_line <= line)
        return;
    outcome->refused_line = line;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_invalid(outcome->error, NULL, "%.300s: %s", entry->name, cause);
    error_within(outcome->error, "line %d", line);
}

static void add_note(GTree *notes, const struct entry *entry, const char *format, va_list arguments)
{
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    cJSON *note = cJSON_CreateObject();
    cJSON_AddStringToObject(note, "setting", entry->name);
    cJSON_AddNumberToObject(note, "line", entry->line);
    cJSON_AddStringToObject(note, "reason", reason);
    g_tree_insert(notes, note, NULL);
}

void outcome_drop(struct outcome *outcome, const struct entry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(outcome->dropped, entry, format, arguments);
    va_end(arguments);
}

void outcome_warn(struct outcome *outcome, const struct entry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_note(outcome->warnings, entry, format, arguments);
    va_end(arguments);
}

cJSON *outcome_root(struct outcome *outcome)
{
    return outcome->queues->child;
}

cJSON *outcome_child(struct outcome *outcome, const cJSON *parent, const char *name, const struct entry *origin)
{
    bool is_top = parent == outcome_root(outcome);
    g_autofree char *path = is_top ? g_strdup(name) : g_strjoin(".", json_get_text(parent, "path", ""), name, NULL);
    cJSON *known = g_hash_table_lookup(outcome->queues_by_path, path);
    struct error error;
    if (!text_is_name(name, QUEUE_NAME_MARKS))
        outcome_refuse(outcome, origin,
                       "rename \"%.64s\": a queue's name is 1 to %d letters, digits and marks among %s", name,
                       TEXT_NAME_MAX, QUEUE_NAME_MARKS);
    else if (known == outcome_root(outcome))
        outcome_refuse(outcome, origin, "a child of root cannot be named root; rename it");
    else if (!queue_path_is_valid(path, &error))
        outcome_refuse(outcome, origin, "%s", error.message);
    /* One place is kept for `default`. */
    else if (!known && g_hash_table_size(outcome->queues_by_path) + 1 >= QUEUE_DRAFTS_MAX)
        outcome_refuse(outcome, origin, "at most %d queues can be set at once", QUEUE_DRAFTS_MAX);
    else
        return known ? known : add_queue(outcome, path);
    return NULL;
}

cJSON *outcome_group(cJSON *queue, const char *name)
{
    cJSON *group = cJSON_GetObjectItemCaseSensitive(queue, name);
    return group ? group : cJSON_AddObjectToObject(queue, name);
}

void outcome_put_default_memory(cJSON *leaf)
{
    cJSON *resources = outcome_group(outcome_group(leaf, "defaults"), "resources");
    cJSON_AddNumberToObject(resources, "memory", (double)(DEFAULT_MEMORY_MIB * UNITS_MIB));
}
