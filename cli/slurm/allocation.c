#include "cli/slurm/allocation.h"

#include "base/units.h"

#include <string.h>

const char *allocation_option(const cJSON *job, const char *name)
{
    JSON_EACH(label, json_get(job, "labels"))
        if (g_str_has_prefix(label->string, ALLOCATION_LABEL_PREFIX) &&
            g_str_equal(label->string + strlen(ALLOCATION_LABEL_PREFIX), name))
            return cJSON_GetStringValue(label);
    return NULL;
}

void allocation_keep(cJSON *job, const char *name, const char *text)
{
    g_autofree char *label = g_strconcat(ALLOCATION_LABEL_PREFIX, name, NULL);
    cJSON *labels = json_get(job, "labels") ? (cJSON *)json_get(job, "labels") : cJSON_AddObjectToObject(job, "labels");
    cJSON_DeleteItemFromObjectCaseSensitive(labels, label);
    if (text)
        cJSON_AddStringToObject(labels, label, text);
}

/* Anyone can write any label. */
static int64_t count_of(const cJSON *job, const char *name, int64_t otherwise)
{
    const char *text = allocation_option(job, name);
    int64_t count;
    return text && g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &count, NULL) ? count : otherwise;
}

static int64_t whole(const cJSON *resources, const char *name)
{
    return (json_get_thousandths(resources, name, 0) + 999) / 1000;
}

struct allocation allocation_of(const cJSON *job)
{
    const cJSON *resources = json_get(job, "resources"), *env = json_get(job, "env");
    const char *maker = allocation_option(job, ALLOCATION_MAKER);
    bool is_gang = json_get_bool(job, "gang");
    int64_t count = MAX(json_get_integer(job, "count", 1), 1), nodes = is_gang ? count : 1;
    return (struct allocation){
        .maker = maker,
        .is_array = !is_gang && (count > 1 || json_get(job, "indices")),
        .nodes = nodes,
        .tasks = count_of(job, "ntasks", nodes),
        .cpus_per_task = count_of(job, "cpus-per-task", maker ? 1 : MAX(whole(resources, "cpu"), 1)),
        .cpus_per_node = whole(resources, "cpu"),
        .gpus_per_node = whole(resources, "gpu"),
        .memory_per_node_mib = json_get_integer(resources, "memory", 0) / UNITS_MIB,
        .memory_per_cpu_mib = count_of(job, "mem-per-cpu", 0),
        .account = allocation_option(job, "account"),
        .qos = allocation_option(job, "qos"),
        .comment = allocation_option(job, "comment"),
        .script_path = json_get_text(env, ALLOCATION_SCRIPT_PATH, NULL),
        .submit_dir = json_get_text(env, ALLOCATION_SUBMIT_DIR, json_get_text(job, "cwd", NULL)),
    };
}

int64_t allocation_tasks_on(const struct allocation *allocation, int64_t node)
{
    return allocation->tasks / allocation->nodes + (node < allocation->tasks % allocation->nodes);
}
