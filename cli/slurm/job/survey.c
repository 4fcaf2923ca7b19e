#include "cli/slurm/job/survey.h"

#include "base/units.h"
#include "cli/remote.h"

#include <inttypes.h>
#include <string.h>

/* Most jobs are settled by so few, however large the cluster is. */
enum { FIRST_LOOK = 64, FIRST_GLANCE = 4 };

/* A model of GPU is also known by parts of its name. */
static bool is_value(const char *label, const cJSON *value, const char *wanted)
{
    if (!cJSON_IsString(value) || !g_str_equal(label, "gpu_model"))
        return g_strcmp0(cJSON_GetStringValue(value), wanted) == 0;
    return strcasestr(value->valuestring, wanted) != NULL;
}

static bool has_any(const cJSON *node, const char *label, const cJSON *wanted)
{
    const cJSON *values =
        g_str_equal(label, "host") ? json_get(node, "name") : json_get(json_get(node, "labels"), label);
    JSON_EACH(one, wanted) {
        if (is_value(label, values, one->valuestring))
            return true;
        JSON_EACH(value, values)
            if (is_value(label, value, one->valuestring))
                return true;
    }
    return false;
}

static bool meets(const cJSON *node, const cJSON *constraint)
{
    const char *label = json_get_text(constraint, "label", "");
    const cJSON *in = json_get(constraint, "in");
    return in ? has_any(node, label, in) : !has_any(node, label, json_get(constraint, "not_in"));
}

static bool check_constraint(const cJSON *nodes, const struct shape *shape, const cJSON *constraint,
                             struct error *error)
{
    const cJSON *in = json_get(constraint, "in");
    const char *label = json_get_text(constraint, "label", "");
    int found = 0, needed = g_str_equal(label, "host") ? (int)shape->least_nodes : 1;
    JSON_EACH(node, nodes)
        found += meets(node, constraint);
    if (!in || found >= needed)
        return true;
    if (g_str_equal(label, "host"))
        return options_refuse("nodelist", error, "Invalid node name specified; `sinfo` lists the nodes");
    return options_refuse(shape->gpu_option && g_str_equal(label, "gpu_model") ? shape->gpu_option : "constraint",
                          error, "no node has \"%s\" in its label %s", in->child->valuestring, label);
}

static bool check_names(const cJSON *nodes, const struct shape *shape, const cJSON *constraints, struct error *error)
{
    JSON_EACH(constraint, constraints)
        if (!check_constraint(nodes, shape, constraint, error))
            return false;
    JSON_EACH(other, shape->others) {
        bool is_offered = false;
        JSON_EACH(node, nodes)
            is_offered |= json_get_integer(json_get(node, "resources"), other->string, 0) > 0;
        if (!is_offered)
            return options_refuse("gres", error, "no node has the resource \"%s\"", other->string);
    }
    return true;
}

/* Of struct share. */
static GArray *sizes_of(const cJSON *nodes, const cJSON *constraints)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(struct share));
    bool may_be_dedicated = false;
    JSON_EACH(constraint, constraints)
        may_be_dedicated |= g_str_equal(json_get_text(constraint, "label", ""), "dedicated");
    JSON_EACH(node, nodes) {
        bool is_fit = !g_str_equal(json_get_text(node, "state", ""), "lost") &&
                      (may_be_dedicated || !json_get(json_get(node, "labels"), "dedicated"));
        JSON_EACH(constraint, constraints)
            is_fit = is_fit && meets(node, constraint);
        const cJSON *capacity = json_get(node, "capacity");
        struct share size = {json_get_integer(capacity, "cpu", 0), json_get_integer(capacity, "gpu", 0),
                             json_get_integer(capacity, "memory", 0) / UNITS_MIB};
        if (is_fit)
            g_array_append_val(sizes, size);
    }
    return sizes;
}

static int64_t count_holders(const GArray *sizes, struct share share)
{
    int64_t count = 0;
    for (guint index = 0; index < sizes->len; index++) {
        const struct share *size = &g_array_index(sizes, struct share, index);
        count += size->cpus >= share.cpus && size->gpus >= share.gpus && size->memory_mib >= share.memory_mib;
    }
    return count;
}

/* Returns whether the cluster has that many. If it has too few, the count is as if it had more of its largest. */
static bool find_count(const GArray *sizes, const struct shape *shape, int64_t *nodes)
{
    int64_t if_larger = 0;
    for (*nodes = shape->least_nodes; *nodes <= shape->most_nodes; ++*nodes) {
        int64_t holders = count_holders(sizes, shape_share(shape, *nodes));
        if (holders >= *nodes)
            return true;
        if_larger = if_larger || holders == 0 ? if_larger : *nodes;
    }
    *nodes = if_larger ? if_larger : shape->least_nodes;
    return false;
}

bool survey_count_nodes(struct invocation *remote, const struct shape *shape, const cJSON *constraints, int64_t *nodes,
                        struct error *error)
{
    bool names_something = shape->others->child;
    JSON_EACH(constraint, constraints)
        names_something |= json_get(constraint, "in") != NULL;
    *nodes = shape->least_nodes;
    if (!remote || (!names_something && shape->least_nodes == shape->most_nodes))
        return true;
    for (int64_t most = FIRST_LOOK;; most = REMOTE_ALL) {
        g_autoptr(cJSON) page = remote_list(remote, "/v1/nodes", most, error);
        if (!page)
            return false;
        const cJSON *items = json_get(page, "items");
        g_autoptr(GArray) sizes = sizes_of(items, constraints);
        bool is_known = !json_first(items) || check_names(items, shape, constraints, error);
        bool is_least = shape->least_nodes == shape->most_nodes ||
                        (find_count(sizes, shape, nodes) && *nodes == shape->least_nodes);
        if (!json_get(page, "next") || (is_known && is_least))
            return is_known;
    }
}

/* The first of the options that was given is the one to blame. */
static const struct measure {
    const char *resource, *unit;
    int64_t scale;
    const char *options[7];
} MEASURES[] = {
    {"cpu", "CPUs", 1, {"cpus-per-task", "cpus-per-gpu", "ntasks-per-node", "ntasks", "ntasks-per-gpu", "mincpus"}},
    {"gpu", "GPUs", 1, {"gpus-per-task", "gpus-per-node", "gpus", "gres", "ntasks-per-gpu"}},
    {"memory", "MiB of memory", UNITS_MIB, {"mem", "mem-per-cpu", "mem-per-gpu"}},
};

/* How many of the measures, from the first, the node has enough of. Its capacity may be overcommitted, or reduced for a
 * while. */
static size_t count_met(const cJSON *node, const cJSON *wanted)
{
    size_t met = 0;
    for (; met < G_N_ELEMENTS(MEASURES); met++) {
        const char *name = MEASURES[met].resource;
        if (json_get_integer(wanted, name, 0) > MAX(json_get_integer(json_get(node, "resources"), name, 0),
                                                    json_get_integer(json_get(node, "capacity"), name, 0)))
            break;
    }
    return met;
}

static bool refuse_size(const struct measure *measure, const cJSON *wanted, const struct options *options,
                        struct error *error)
{
    const char *const *name = measure->options;
    while (name[1] && !options_find(options, *name))
        name++;
    return options_refuse(*name, error,
                          "Requested node configuration is not available: no node has %" PRId64
                          " %s, with all else that the job needs there; `sinfo -Nl` lists their sizes",
                          json_get_integer(wanted, measure->resource, 0) / measure->scale, measure->unit);
}

bool survey_check_size(struct invocation *remote, const cJSON *job, const struct options *options, struct error *error)
{
    const cJSON *wanted = json_get(job, "resources");
    if (json_get_integer(wanted, "cpu", 0) <= 1 && !json_get(wanted, "gpu") && !json_get(wanted, "memory"))
        return true;
    for (int64_t most = FIRST_GLANCE;; most = REMOTE_ALL) {
        g_autoptr(cJSON) page = remote_list(remote, "/v1/nodes?brief=true", most, error);
        if (!page)
            return false;
        size_t met = 0;
        JSON_EACH(node, json_get(page, "items"))
            met = MAX(met, count_met(node, wanted));
        if (met == G_N_ELEMENTS(MEASURES) || !json_first(json_get(page, "items")))
            return true;
        if (!json_get(page, "next"))
            return refuse_size(&MEASURES[met], wanted, options, error);
    }
}
