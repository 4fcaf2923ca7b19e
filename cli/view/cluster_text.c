#include "cli/view/cluster_text.h"

#include "base/text.h"

#include <string.h>

enum { BAR_COLUMNS = 30 };

void cluster_text_node_state(GString *out, const cJSON *node)
{
    const char *state = json_get_text(node, "state", "");
    bool rests = g_str_equal(state, "ready") && json_get_text(node, "resting_until", NULL);
    g_string_append(out, rests ? "resting" : state);
    if (!g_str_equal(state, "lost"))
        return;
    if (cJSON_IsTrue(json_get(node, "draining")))
        g_string_append(out, " (drained)");
    else if (cJSON_IsTrue(json_get(node, "cordoned")))
        g_string_append(out, " (cordoned)");
}

static void node_cpu(GString *out, const cJSON *node)
{
    cell_use(out, node, "resources", "cpu");
}

static void node_memory(GString *out, const cJSON *node)
{
    cell_use(out, node, "resources", "memory");
}

static void node_gpu(GString *out, const cJSON *node)
{
    cell_use(out, node, "capacity", "gpu");
    double disabled = cell_number(json_get(json_get(node, "resources"), "gpu")) -
                      cell_number(json_get(json_get(node, "capacity"), "gpu"));
    if (disabled > 0)
        g_string_append_printf(out, "%s(%.0f %s)", out->len ? " " : "", disabled,
                               json_first(json_get(node, "unusable_gpus")) ? "unusable" : "disabled");
}

const struct listing cluster_text_nodes = {
    "nodes",
    "name",
    (const struct column[]){
        {"NODE", "name"},
        {"STATE", NULL, cluster_text_node_state, COLUMN_STATE},
        {"TASKS", "tasks", .traits = COLUMN_RIGHT},
        {"CPU", NULL, node_cpu, COLUMN_RIGHT},
        {"MEMORY", NULL, node_memory, COLUMN_RIGHT},
        {"GPU", NULL, node_gpu, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"HEARD", "last_heartbeat_at", cell_age, COLUMN_RIGHT},
        {"DRAINS IN", "drain_at", cell_age, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"ONLY FOR", "only_users", .traits = COLUMN_OPTIONAL},
        {"GPU PROBLEMS", "gpu_problems", .traits = COLUMN_OPTIONAL | COLUMN_LONG},
        {"NOTE", "note", .traits = COLUMN_OPTIONAL | COLUMN_LONG},
        {0},
    },
};

static void add_cell(cJSON *row, const char *key, GString *text)
{
    cJSON_AddStringToObject(row, key, text->str);
    g_string_truncate(text, 0);
}

static void add_capacity(GString *out, const cJSON *cluster)
{
    static const struct column columns[] = {
        {"RESOURCE", "name"},
        {"USED", "use", .traits = COLUMN_RIGHT},
        {"SHARE", "bar"},
        {0},
    };
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_EACH(total, json_get(cluster, "capacity")) {
        if (cell_number(total) <= 0 || !total->string)
            continue;
        double used = cell_number(json_get(json_get(cluster, "used"), total->string));
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(rows, row);
        cJSON_AddStringToObject(row, "name", total->string);
        cell_use(text, cluster, "capacity", total->string);
        add_cell(row, "use", text);
        cell_bar(text, used, cell_number(total), BAR_COLUMNS);
        g_string_append_printf(text, " %3.0f%%", 100 * used / cell_number(total));
        add_cell(row, "bar", text);
    }
    if (rows->child)
        table_draw(g_string_append_c(out, '\n'), columns, rows);
}

static void identity(GString *out, const cJSON *cluster)
{
    g_string_append_printf(out, "%s, Berth %s", json_get_text(cluster, "id", ""),
                           json_get_text(cluster, "version", ""));
}

static void tally_or_none(GString *out, const cJSON *counts)
{
    cell_counts(out, counts);
    g_string_append(out, out->len ? "" : "none");
}

void cluster_text_summary(GString *out, const cJSON *cluster)
{
    static const struct column columns[] = {
        {"Cluster", NULL, identity},
        {"Nodes", "nodes", tally_or_none},
        {"Resting", "resting_nodes", cell_unless_zero},
        {"Tasks", "tasks", tally_or_none},
        {0},
    };
    table_draw_item(out, columns, cluster);
    add_capacity(out, cluster);
}

static const struct column queue_columns[] = {
    {"QUEUE", "drawn"},
    {"WEIGHT", "weight", .traits = COLUMN_RIGHT},
    {"RESOURCE", "resource"},
    {"USED", "used", .traits = COLUMN_RIGHT},
    {"PAST USE", "past_use", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"GUARANTEED", "min", .traits = COLUMN_RIGHT},
    {"FAIR SHARE", "fair_share", .traits = COLUMN_RIGHT},
    {"DEMAND", "demand", .traits = COLUMN_RIGHT},
    {"MAX", "max", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
    {0},
};

static const char *const queue_amounts[] = {"used", "past_use", "min", "fair_share", "demand", "max", NULL};

/* Bounds are taken from `effective`, where percentages have become amounts. */
static const cJSON *amounts_of(const cJSON *queue, const char *key)
{
    const cJSON *effective = json_get(json_get(queue, "effective"), key);
    return effective ? effective : json_get(queue, key);
}

/* A `max` of 0 is a bound; any other 0 is nothing. */
static bool is_worth_showing(const char *key, const cJSON *amount)
{
    return amount && amount->string && (cell_number(amount) > 0 || g_str_equal(key, "max"));
}

static GPtrArray *resources_of(const cJSON *queue)
{
    GPtrArray *names = g_ptr_array_new();
    for (const char *const *key = queue_amounts; *key; key++)
        JSON_EACH(amount, amounts_of(queue, *key))
            if (is_worth_showing(*key, amount) &&
                !g_ptr_array_find_with_equal_func(names, amount->string, g_str_equal, NULL))
                g_ptr_array_add(names, amount->string);
    return names;
}

static void add_amounts(cJSON *row, const cJSON *queue, const char *resource)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cJSON_AddStringToObject(row, "resource", resource);
    for (const char *const *key = queue_amounts; *key; key++) {
        const cJSON *amount = json_get(amounts_of(queue, *key), resource);
        if (is_worth_showing(*key, amount))
            cell_amount(text, resource, amount);
        add_cell(row, *key, text);
    }
}

/* A row for each resource that matters to the queue. `title` starts the first, and `lines` each of the others. */
static void add_queue(cJSON *rows, const cJSON *queue, const char *title, const char *lines)
{
    g_autoptr(GPtrArray) resources = resources_of(queue);
    for (guint index = 0; index < MAX(resources->len, 1); index++) {
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(rows, row);
        cJSON_AddStringToObject(row, "drawn", index ? lines : title);
        cJSON_AddItemToObject(row, "weight",
                              index ? cJSON_CreateString(" ") : cJSON_Duplicate(json_get(queue, "weight"), false));
        if (index < resources->len)
            add_amounts(row, queue, resources->pdata[index]);
    }
}

/* `children` maps a path to an array of the queues directly below it. */
static void add_branch(cJSON *rows, GHashTable *children, const cJSON *queue, const char *stem, const char *joint)
{
    const char *path = json_get_text(queue, "path", ""), *dot = strrchr(path, '.');
    const GPtrArray *own = g_hash_table_lookup(children, path);
    g_autofree char *title =
        g_strconcat(stem, joint, dot ? dot + 1 : path, json_get_bool(queue, "closed") ? " (closed)" : "", NULL);
    g_autofree char *below = g_strconcat(stem, !joint[0] ? "" : g_str_has_prefix(joint, "├") ? "│  " : "   ", NULL);
    g_autofree char *lines = g_strconcat(below, own ? "│" : " ", NULL);
    add_queue(rows, queue, title, lines);
    for (guint index = 0; own && index < own->len; index++)
        add_branch(rows, children, own->pdata[index], below, index + 1 < own->len ? "├─ " : "└─ ");
}

void cluster_text_queues(GString *out, const cJSON *queues)
{
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    const cJSON *root = NULL;
    JSON_EACH(queue, queues) {
        const char *path = json_get_text(queue, "path", ""), *dot = strrchr(path, '.');
        if (g_str_equal(path, "root")) {
            root = queue;
            continue;
        }
        g_autofree char *parent = dot ? g_strndup(path, dot - path) : g_strdup("root");
        if (!g_hash_table_contains(children, parent))
            g_hash_table_insert(children, g_strdup(parent), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(children, parent), (void *)queue);
    }
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    if (root)
        add_branch(rows, children, root, "", "");
    table_draw(out, queue_columns, rows);
}
