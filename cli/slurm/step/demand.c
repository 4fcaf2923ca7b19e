#include "cli/slurm/step/demand.h"

#include "base/units.h"
#include "cli/slurm/hostlist.h"
#include "cli/slurm/values.h"

#include <inttypes.h>
#include <string.h>

const char *demand_flag(const struct options *options, const char *name)
{
    const struct given *given = options_find(options, name);
    return given && given->origin == FROM_COMMAND_LINE ? given->text : NULL;
}

static bool read_flag(const struct options *options, const char *name, int64_t *count, struct error *error)
{
    return !demand_flag(options, name) || options_integer(options, name, 1, INT32_MAX, count, error);
}

static int64_t count_in(const char *text, int64_t otherwise)
{
    int64_t count;
    return text && g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &count, NULL) ? count : otherwise;
}

/* A script may change these variables for its steps. */
static int64_t inherited(const struct target *target, const char *variable, int64_t otherwise)
{
    int64_t count = target->is_callers ? count_in(g_getenv(variable), 0) : 0;
    return count > 0 ? count : otherwise;
}

static void put(cJSON *request, const char *name, int64_t number)
{
    cJSON_AddNumberToObject(request, name, (double)number);
}

/* ---- Nodes and tasks */

enum use { MAY_USE, NAMED, EXCLUDED };

static bool mark(const struct options *options, const char *name, const struct target *target, enum use use,
                 enum use *uses, struct error *error)
{
    const char *text = demand_flag(options, name);
    if (!text)
        return true;
    g_autofree char *listed = NULL;
    if (strchr(text, '/') && !g_file_get_contents(text, &listed, NULL, NULL))
        return options_refuse(name, error, "cannot read the file %s", text);
    g_auto(GStrv) names = hostlist_expand(listed ? listed : text, error);
    for (char **node = names; node && *node; node++) {
        int at = target_find_node(target, *node);
        if (use == NAMED && (at < 0 || uses[at] == EXCLUDED))
            return options_refuse(name, error, "%s is %s", *node, at < 0 ? "not one of the job's nodes" : "excluded");
        if (at >= 0)
            uses[at] = use;
    }
    return names || options_blame(name, error);
}

static int64_t count_uses(const enum use *uses, int64_t nodes, enum use use)
{
    int64_t count = 0;
    for (int64_t at = 0; at < nodes; at++)
        count += uses[at] == use;
    return count;
}

/* Where more nodes are named than are wanted, any of them will do. */
static void put_choices(cJSON *request, const struct target *target, const enum use *uses, int64_t most)
{
    bool names_candidates = count_uses(uses, target->allocation.nodes, NAMED) > most;
    cJSON *on = cJSON_AddArrayToObject(request, "on"), *not_on = cJSON_AddArrayToObject(request, "not_on");
    JSON_EACH(task, target->tasks) {
        enum use use = *uses++;
        cJSON *list = use == EXCLUDED || (use == MAY_USE && names_candidates) ? not_on
                      : use == NAMED && !names_candidates                     ? on
                                                                              : NULL;
        if (list)
            cJSON_AddItemToArray(list, cJSON_CreateNumber((double)json_get_integer(task, "index", 0)));
    }
}

static bool read_nodes(const struct options *options, int64_t usable, int64_t *least, int64_t *most,
                       struct error *error)
{
    const char *text = demand_flag(options, "nodes");
    g_auto(GStrv) ends = g_strsplit(text ? text : "", "-", 2);
    if (text &&
        (!ends[0] || (*least = count_in(ends[0], 0)) < 1 || (*most = count_in(ends[ends[1] != NULL], 0)) < *least))
        return options_refuse("nodes", error, "\"%s\" is neither a number of nodes nor a range such as 2-4", text);
    *most = MIN(*most, usable);
    return (*least <= usable && usable > 0) ||
           error_invalid(error, NULL, "the step wants %" PRId64 " nodes, and its job has %" PRId64 " that it may use",
                         MAX(*least, 1), usable);
}

/* Returns the most nodes, or 0. */
static int64_t put_layout(cJSON *request, const struct options *options, const struct target *target,
                          struct error *error)
{
    int64_t nodes = target->allocation.nodes, skipped = 0, tasks = 0, per_node = 0;
    g_autofree enum use *uses = g_new0(enum use, nodes);
    if (!options_integer(options, "relative", 0, nodes - 1, &skipped, error))
        return 0;
    for (int64_t at = 0; at < skipped; at++)
        uses[at] = EXCLUDED;
    if (!mark(options, "exclude", target, EXCLUDED, uses, error) ||
        !mark(options, "nodelist", target, NAMED, uses, error))
        return 0;
    int64_t usable = nodes - count_uses(uses, nodes, EXCLUDED);
    int64_t most = MIN(inherited(target, "SLURM_JOB_NUM_NODES", usable), usable), least = most;
    if (!read_nodes(options, usable, &least, &most, error) || !read_flag(options, "ntasks", &tasks, error) ||
        !read_flag(options, "ntasks-per-node", &per_node, error))
        return 0;
    if (tasks && per_node && !demand_flag(options, "nodes"))
        least = most = MIN(most, MAX((tasks + per_node - 1) / per_node, count_uses(uses, nodes, NAMED)));
    if (!tasks)
        tasks = per_node ? per_node * most
                         : inherited(target, "SLURM_NTASKS", inherited(target, "SLURM_NTASKS_PER_NODE", 1) * most);
    for (int64_t at = skipped + most; options_find(options, "relative") && at < nodes; at++)
        uses[at] = EXCLUDED;
    put(request, "processes", tasks);
    put(request, "least_members", MIN(least, tasks));
    put(request, "most_members", MIN(most, tasks));
    if (per_node * most >= tasks)
        put(request, "most_per_member", per_node);
    put_choices(request, target, uses, MIN(most, tasks));
    return MIN(most, tasks);
}

/* ---- Resources */

static bool put_cpus(cJSON *request, const struct options *options, struct error *error)
{
    int64_t cpus = 1, mib = 0, per_cpu_mib = 0;
    const char *memory = demand_flag(options, "mem"), *per_cpu = demand_flag(options, "mem-per-cpu");
    const struct given *given = options_find(options, "cpus-per-task");
    bool has_cpus = given && (given->origin == FROM_COMMAND_LINE || g_getenv("SRUN_CPUS_PER_TASK"));
    if ((has_cpus && !options_integer(options, "cpus-per-task", 1, INT32_MAX, &cpus, error)) ||
        (memory && !values_read_mib(memory, &mib, error) && !options_blame("mem", error)) ||
        (per_cpu && !values_read_mib(per_cpu, &per_cpu_mib, error) && !options_blame("mem-per-cpu", error)))
        return false;
    bool is_exact = has_cpus || options_find(options, "exact") || demand_flag(options, "exclusive");
    put(request, options_find(options, "overcommit") ? "member_cpu" : "cpu", cpus);
    cJSON_AddBoolToObject(request, "exclusive", !is_exact || options_find(options, "whole"));
    cJSON_AddBoolToObject(request, "overlap", options_find(options, "overlap") != NULL);
    put(request, "member_memory", mib * UNITS_MIB);
    cJSON_AddNumberToObject(request, "memory", (double)per_cpu_mib * (double)cpus * UNITS_MIB);
    return true;
}

/* "2" or "a100:2"; -1 if it is neither. */
static int64_t count_gpus(const char *text)
{
    return count_in(strrchr(text, ':') ? strrchr(text, ':') + 1 : text, -1);
}

/* Of "gpu:a100:2,nic", which gives 2; -1 if it does not speak of GPUs. */
static int64_t count_gres(const char *text)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    int64_t total = g_ascii_strcasecmp(text, "none") == 0 ? 0 : -1;
    for (char **item = items; *item; item++)
        if (g_str_equal(*item, "gpu") || g_str_has_prefix(*item, "gpu:"))
            total = MAX(total, 0) + (count_gpus(*item) < 0 ? 1 : count_gpus(*item));
    return total;
}

/* A step that asks for none has all of the job's. */
static bool put_gpus(cJSON *request, const struct options *options, const struct target *target, int64_t nodes,
                     struct error *error)
{
    static const char *const names[] = {"gpus-per-task", "gpus-per-node", "gpus"};
    int64_t counts[] = {-1, -1, -1};
    for (size_t at = 0; at < G_N_ELEMENTS(names) && !target->is_own; at++)
        if (demand_flag(options, names[at]) && (counts[at] = count_gpus(demand_flag(options, names[at]))) < 0)
            return options_refuse(names[at], error, "expected a number of GPUs, as in 2 or a100:2");
    const char *gres = target->is_own ? NULL : demand_flag(options, "gres");
    int64_t per_task = counts[0], per_node = gres ? MAX(count_gres(gres), counts[1]) : counts[1];
    if (per_node < 0 && counts[2] >= 0)
        per_node = (counts[2] + nodes - 1) / nodes;
    if (per_task < 0 && per_node < 0 && allocation_option(target->job, "gpus-per-task"))
        per_task = count_gpus(allocation_option(target->job, "gpus-per-task"));
    if (per_task >= 0)
        put(request, "gpu", per_task);
    else
        put(request, "member_gpu", per_node < 0 ? target->allocation.gpus_per_node : per_node);
    return true;
}

/* Only its first part is about nodes. The rest would bind tasks to cores. */
static uint32_t block_of(const char *distribution)
{
    if (distribution && g_ascii_strncasecmp(distribution, "plane=", strlen("plane=")) == 0)
        return (uint32_t)g_ascii_strtoull(distribution + strlen("plane="), NULL, 10);
    return distribution && g_ascii_strncasecmp(distribution, "cyclic", strlen("cyclic")) == 0;
}

static const char *given_or_jobs(const struct options *options, const struct target *target, const char *name)
{
    return options_text(options, name) ? options_text(options, name) : allocation_option(target->job, name);
}

bool demand_read(struct demand *demand, const struct options *options, const struct target *target, struct error *error)
{
    const char *constraint = demand_flag(options, "constraint"), *binding = given_or_jobs(options, target, "gpu-bind");
    int64_t nodes = target->allocation.nodes;
    demand->request = cJSON_CreateObject();
    if (target->is_own) {
        put(demand->request, "processes", target->allocation.tasks);
        cJSON_AddTrueToObject(demand->request, "exclusive");
    } else if (constraint && g_strcmp0(constraint, allocation_option(target->job, "constraint")) != 0) {
        return options_refuse("constraint", error, "a step cannot choose among its job's nodes so; use --nodelist");
    } else if (demand_flag(options, "ntasks-per-gpu")) {
        return options_refuse("ntasks-per-gpu", error, "Berth does not support this for a step; use --ntasks");
    } else if (!(nodes = put_layout(demand->request, options, target, error)) ||
               !put_cpus(demand->request, options, error)) {
        return false;
    }
    if (!put_gpus(demand->request, options, target, nodes, error))
        return false;
    int64_t bound =
        binding && !strcasestr(binding, "closest") ? count_gpus(binding) : json_get_integer(demand->request, "gpu", 0);
    demand->gpus_per_rank = (uint32_t)MAX(bound, 0);
    demand->block = block_of(given_or_jobs(options, target, "distribution"));
    return true;
}
