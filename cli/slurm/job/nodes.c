#include "cli/slurm/job/nodes.h"

#include "base/units.h"
#include "cli/flags/input.h"
#include "cli/slurm/allocation.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/job/features.h"
#include "cli/slurm/job/survey.h"

#include <string.h>

/* Adds the constraint, and counts the distinct names. A value with a slash is a file of them. */
static bool read_hosts(const struct options *options, const char *name, const char *rule, cJSON *constraints,
                       int64_t *count, struct error *error)
{
    const char *text = options_text(options, name);
    if (!text || !*text)
        return true;
    bool is_file = g_str_equal(name, "nodefile") || strchr(text, '/');
    g_autofree char *list = is_file ? input_read(text, error) : g_strdup(text);
    g_auto(GStrv) hosts = list ? hostlist_expand(list, error) : NULL;
    if (!hosts)
        return options_blame(name, error);
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **host = hosts; *host; host++)
        g_hash_table_add(distinct, *host);
    if ((*count = g_hash_table_size(distinct)) > 0)
        features_constrain(constraints, "host", rule, hosts);
    return true;
}

static void add_resources(cJSON *job, const struct shape *shape, int64_t nodes)
{
    struct share share = shape_share(shape, nodes);
    cJSON *resources = cJSON_Duplicate(shape->others, true);
    cJSON_AddItemToObject(job, "resources", resources);
    cJSON_AddNumberToObject(resources, "cpu", (double)share.cpus);
    if (share.gpus)
        cJSON_AddNumberToObject(resources, "gpu", (double)share.gpus);
    if (share.memory_mib)
        cJSON_AddNumberToObject(resources, "memory", (double)(share.memory_mib * UNITS_MIB));
    if (shape->disk_mib)
        cJSON_AddNumberToObject(resources, "disk", (double)(shape->disk_mib * UNITS_MIB));

    /* Nobody else could use the memory of a node whose CPUs are all taken. */
    bool takes_memory = (shape->memory_basis != MEMORY_UNSAID && !shape->memory_mib) ||
                        (shape->is_exclusive && shape->memory_basis != MEMORY_PER_NODE);
    const char *const whole[] = {"cpu", "gpu", "memory"};
    int first = shape->is_exclusive ? 0 : 2, end = takes_memory ? 3 : 2;
    if (first < end)
        cJSON_AddItemToObject(job, "whole", cJSON_CreateStringArray(whole + first, end - first));
}

static void add_gang(cJSON *job, cJSON *constraints, int64_t nodes)
{
    cJSON_AddNumberToObject(job, "count", (double)nodes);
    cJSON_AddTrueToObject(job, "gang");
    cJSON_AddTrueToObject(job, "mpi");
    cJSON *apart = cJSON_CreateObject();
    cJSON_AddStringToObject(apart, "label", "host");
    cJSON_AddNumberToObject(apart, "limit", 1);
    cJSON_AddItemToArray(constraints, apart);
}

static void add_labels(cJSON *job, const struct shape *shape, int64_t nodes)
{
    int64_t tasks = shape_tasks(shape, nodes);
    const struct {
        const char *name;
        int64_t count;
    } counts[] = {
        {"ntasks", shape->tasks || shape->tasks_per_node || tasks > nodes ? tasks : 0},
        {"ntasks-per-node", shape->tasks_per_node},
        {"ntasks-per-gpu", shape->tasks_per_gpu},
        {"cpus-per-task", shape->cpus_per_task},
        {"cpus-per-gpu", shape->cpus_per_gpu},
    };
    char text[UNITS_TEXT_SIZE];
    for (size_t index = 0; index < G_N_ELEMENTS(counts); index++)
        if (counts[index].count)
            allocation_keep(job, counts[index].name, units_format_integer(counts[index].count, text));
    if (shape->memory_basis != MEMORY_UNSAID)
        allocation_keep(job, SHAPE_MEMORY_OPTIONS[shape->memory_basis], units_format_integer(shape->memory_mib, text));
}

static bool check_no_kill(const struct options *options, int64_t nodes, struct error *error)
{
    const char *text = options_text(options, "no-kill");
    return nodes == 1 || !text || g_str_equal(text, "off") ||
           options_refuse("no-kill", error, "in Berth a job that loses one of its nodes starts again, or fails");
}

bool nodes_add(cJSON *job, const struct options *options, struct invocation *remote, struct error *error)
{
    cJSON *constraints = cJSON_AddArrayToObject(job, "constraints");
    const char *listing = options_find(options, "nodelist") ? "nodelist" : "nodefile";
    const char *features = options_text(options, "constraint");
    __attribute__((cleanup(shape_clear))) struct shape shape = {0};
    int64_t named = 0, excluded, nodes;
    if (!read_hosts(options, listing, "in", constraints, &named, error) ||
        !read_hosts(options, "exclude", "not_in", constraints, &excluded, error) ||
        !shape_read(&shape, options, named, error))
        return false;
    if (features && !features_read(features, shape.most_nodes == 1, constraints, error))
        return options_blame("constraint", error);
    if (*shape.gpu_type)
        features_constrain(constraints, "gpu_model", "in", (char *[]){shape.gpu_type, NULL});
    if (!survey_count_nodes(remote, &shape, constraints, &nodes, error))
        return false;
    add_resources(job, &shape, nodes);
    add_labels(job, &shape, nodes);
    if (nodes > 1)
        add_gang(job, constraints, nodes);
    return check_no_kill(options, nodes, error);
}
