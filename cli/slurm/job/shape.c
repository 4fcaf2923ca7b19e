#include "cli/slurm/job/shape.h"

#include "cli/slurm/values.h"
#include "service/model/job/job.h"

#include <inttypes.h>
#include <string.h>

/* No product of two counts and a size overflows. */
enum { COUNT_MAX = 1000000, SHARE_MAX = INT32_MAX };

const char *const SHAPE_MEMORY_OPTIONS[] = {NULL, "mem", "mem-per-cpu", "mem-per-gpu"};

static int64_t divide_up(int64_t whole, int64_t parts)
{
    return (whole + parts - 1) / parts;
}

static bool read_counts(struct shape *shape, const struct options *options, struct error *error)
{
    return options_integer(options, "ntasks", 1, COUNT_MAX, &shape->tasks, error) &&
           options_integer(options, "ntasks-per-node", 1, COUNT_MAX, &shape->tasks_per_node, error) &&
           options_integer(options, "ntasks-per-gpu", 1, COUNT_MAX, &shape->tasks_per_gpu, error) &&
           options_integer(options, "cpus-per-task", 1, COUNT_MAX, &shape->cpus_per_task, error) &&
           options_integer(options, "cpus-per-gpu", 1, COUNT_MAX, &shape->cpus_per_gpu, error) &&
           options_integer(options, "mincpus", 0, COUNT_MAX, &shape->least_cpus, error);
}

/* Of options that exclude each other, the place of that from the strongest origin; 0 for none. names[0] is unused. */
static bool choose_one(const struct options *options, const char *const *names, size_t count, size_t *chosen,
                       struct error *error)
{
    *chosen = 0;
    for (int origin = FROM_COMMAND_LINE; origin >= 0 && !*chosen; origin--) {
        for (size_t index = 1; index < count; index++) {
            const struct given *given = options_find(options, names[index]);
            if (!given || (int)given->origin != origin)
                continue;
            if (*chosen)
                return options_refuse(names[index], error, "this cannot go with --%s", names[*chosen]);
            *chosen = index;
        }
    }
    return true;
}

static bool choose_cpus(struct shape *shape, const struct options *options, struct error *error)
{
    size_t chosen;
    if (!choose_one(options, (const char *[]){NULL, "cpus-per-task", "cpus-per-gpu"}, 3, &chosen, error))
        return false;
    *(chosen == 1 ? &shape->cpus_per_gpu : &shape->cpus_per_task) = 0;
    return true;
}

static bool read_size(const struct options *options, const char *name, int64_t *mib, struct error *error)
{
    const char *text = name ? options_text(options, name) : NULL;
    return !text || values_read_mib(text, mib, error) || options_blame(name, error);
}

static bool read_sizes(struct shape *shape, const struct options *options, struct error *error)
{
    size_t basis;
    if (!choose_one(options, SHAPE_MEMORY_OPTIONS, G_N_ELEMENTS(SHAPE_MEMORY_OPTIONS), &basis, error))
        return false;
    shape->memory_basis = (enum memory_basis)basis;
    return read_size(options, SHAPE_MEMORY_OPTIONS[basis], &shape->memory_mib, error) &&
           read_size(options, "tmp", &shape->disk_mib, error);
}

/* Digits, perhaps with k, m, g or t for a power of 1,024. */
static bool read_amount(const char *text, int64_t *amount)
{
    static const char units[] = "kmgt";
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, g_ascii_tolower(text[digits])) : NULL;
    if (digits == 0 || digits > (unit ? 6 : 15) || text[digits + (unit != NULL)])
        return false;
    *amount = g_ascii_strtoll(text, NULL, 10) << (unit ? 10 * (unit - units + 1) : 0);
    return true;
}

/* "[TYPE:]N", or with `may_lack_count` also "TYPE" or nothing, for one. */
static bool read_gpus(struct shape *shape, const char *name, const char *text, bool may_lack_count, int64_t *count,
                      struct error *error)
{
    const char *colon = strrchr(text, ':'), *last = colon ? colon + 1 : text;
    bool has_count = read_amount(last, count);
    if (has_count ? *count > COUNT_MAX : colon || !may_lack_count)
        return options_refuse(name, error, "\"%s\" is not a number of GPUs such as 2 or a100:2", text);
    *count = has_count ? *count : 1;
    g_autofree char *type = g_strndup(text, colon ? (size_t)(colon - text) : has_count ? 0 : strlen(text));
    if (strpbrk(type, ",:") || strlen(type) >= sizeof shape->gpu_type ||
        (*type && *shape->gpu_type && !g_str_equal(type, shape->gpu_type)))
        return options_refuse(name, error, "Berth gives a job GPUs of one type, and \"%s\" is not that", text);
    if (*type && *count > 0) {
        g_strlcpy(shape->gpu_type, type, sizeof shape->gpu_type);
        shape->gpu_option = name;
    }
    return true;
}

static bool read_gres_item(struct shape *shape, const char *item, struct error *error)
{
    item += g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/") ? strlen("gres:") : 0;
    g_autofree char *name = g_strndup(item, strcspn(item, ":"));
    const char *rest = item + strlen(name) + (item[strlen(name)] == ':');
    int64_t amount = 1;
    if (g_str_equal(name, "gpu") && shape->gpus_per_node)
        return options_refuse("gres", error, "Berth gives a job GPUs of one type, so name them once");
    if (g_str_equal(name, "gpu"))
        return read_gpus(shape, "gres", rest, true, &shape->gpus_per_node, error);
    if (!*name || (*rest && !read_amount(rest, &amount)) || json_get(shape->others, name))
        return options_refuse("gres", error, "\"%s\" is not a resource such as gpu:a100:2 or fpga:1, named once", item);
    if (amount > 0)
        cJSON_AddNumberToObject(shape->others, name, (double)amount);
    return true;
}

static bool read_gres(struct shape *shape, const struct options *options, struct error *error)
{
    const char *text = options_text(options, "gres");
    g_auto(GStrv) items = g_strsplit(text && g_ascii_strcasecmp(text, "none") != 0 ? text : "", ",", -1);
    for (char **item = items; *item; item++)
        if (!read_gres_item(shape, *item, error))
            return false;
    return true;
}

static bool read_gpu_option(struct shape *shape, const struct options *options, const char *name, int64_t *count,
                            struct error *error)
{
    const char *text = options_text(options, name);
    return !text || read_gpus(shape, name, text, false, count, error);
}

static bool read_all_gpus(struct shape *shape, const struct options *options, struct error *error)
{
    if (!read_gres(shape, options, error))
        return false;
    const struct given *gres = options_find(options, "gres"), *per_node = options_find(options, "gpus-per-node");
    bool gres_wins = shape->gpus_per_node && per_node && gres->origin > per_node->origin;
    if (!(gres_wins || read_gpu_option(shape, options, "gpus-per-node", &shape->gpus_per_node, error)) ||
        !read_gpu_option(shape, options, "gpus", &shape->gpus, error) ||
        !read_gpu_option(shape, options, "gpus-per-task", &shape->gpus_per_task, error))
        return false;
    if (shape->tasks_per_gpu && shape->tasks && !shape->gpus && !shape->gpus_per_node)
        shape->gpus = divide_up(shape->tasks, shape->tasks_per_gpu);
    if (!shape->tasks && !shape->tasks_per_node && shape->gpus && (shape->gpus_per_task || shape->tasks_per_gpu))
        shape->tasks = shape->gpus_per_task ? divide_up(shape->gpus, shape->gpus_per_task)
                                            : MIN(shape->gpus * shape->tasks_per_gpu, SHARE_MAX);
    const char *needy = shape->cpus_per_gpu                     ? "cpus-per-gpu"
                        : shape->memory_basis == MEMORY_PER_GPU ? "mem-per-gpu"
                        : shape->tasks_per_gpu                  ? "ntasks-per-gpu"
                                                                : NULL;
    return !needy || shape->gpus || shape->gpus_per_node || shape->gpus_per_task ||
           options_refuse(needy, error, "the job asks for no GPU; add --gpus");
}

static bool read_node_range(struct shape *shape, const char *text, struct error *error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    if (!ends[0] || !read_amount(ends[0], &shape->least_nodes) ||
        !read_amount(ends[1] ? ends[1] : ends[0], &shape->most_nodes) || shape->least_nodes < 1 ||
        shape->least_nodes > MIN(shape->most_nodes, GANG_COUNT_MAX))
        return options_refuse("nodes", error, "\"%s\" is not a number or a range from 1 to %d", text, GANG_COUNT_MAX);
    shape->most_nodes = MIN(shape->most_nodes, GANG_COUNT_MAX);
    return true;
}

/* Each node has a task, and a GPU if the job counts those in all. A job that says neither has the fewest that it may.
 */
static bool bound_nodes(struct shape *shape, const struct options *options, int64_t named, struct error *error)
{
    const char *text = options_text(options, "nodes");
    shape->least_nodes = MAX(named, 1);
    shape->most_nodes = GANG_COUNT_MAX;
    if (text && !read_node_range(shape, text, error))
        return false;
    if (text && shape->gpus && shape->gpus < shape->least_nodes)
        return options_refuse("gpus", error, "each of the %" PRId64 " nodes needs one", shape->least_nodes);
    shape->most_nodes = MIN(shape->most_nodes, shape->tasks ? shape->tasks : GANG_COUNT_MAX);
    shape->most_nodes = MIN(shape->most_nodes, shape->gpus ? shape->gpus : GANG_COUNT_MAX);
    shape->least_nodes = MIN(shape->least_nodes, shape->most_nodes);
    int64_t for_tasks = shape->tasks_per_node ? divide_up(shape->tasks, shape->tasks_per_node) : 0;
    int64_t for_gpus = shape->gpus_per_node ? divide_up(shape->gpus, shape->gpus_per_node) : 0;
    if (MAX(for_tasks, for_gpus) > shape->most_nodes)
        return options_refuse(for_tasks > for_gpus ? "ntasks-per-node" : "gpus", error,
                              "this takes %" PRId64 " nodes, and the other options allow %" PRId64,
                              MAX(for_tasks, for_gpus), shape->most_nodes);
    shape->least_nodes = MAX(shape->least_nodes, MAX(for_tasks, for_gpus));
    if (named && shape->least_nodes > named)
        return options_refuse("nodelist", error, "Berth uses only the listed nodes, and the job needs %" PRId64,
                              shape->least_nodes);
    shape->most_nodes = named ? MIN(shape->most_nodes, named) : shape->most_nodes;
    if (for_tasks || for_gpus || (!shape->tasks && !shape->gpus))
        shape->most_nodes = shape->least_nodes;
    return true;
}

bool shape_read(struct shape *shape, const struct options *options, int64_t named_nodes, struct error *error)
{
    *shape = (struct shape){.overcommits = options_find(options, "overcommit"),
                            .is_exclusive = options_find(options, "exclusive"),
                            .others = cJSON_CreateObject()};
    return read_counts(shape, options, error) && choose_cpus(shape, options, error) &&
           read_sizes(shape, options, error) && read_all_gpus(shape, options, error) &&
           bound_nodes(shape, options, named_nodes, error);
}

void shape_clear(struct shape *shape)
{
    g_clear_pointer(&shape->others, cJSON_Delete);
}

static int64_t times(int64_t one, int64_t other)
{
    return MIN(MIN(one, SHARE_MAX) * MIN(other, SHARE_MAX), SHARE_MAX);
}

int64_t shape_tasks(const struct shape *shape, int64_t nodes)
{
    int64_t by_gpus = shape->gpus_per_task ? shape->gpus_per_node / shape->gpus_per_task
                                           : times(shape->gpus_per_node, shape->tasks_per_gpu);
    return shape->tasks ? shape->tasks : times(nodes, shape->tasks_per_node ? shape->tasks_per_node : MAX(by_gpus, 1));
}

struct share shape_share(const struct shape *shape, int64_t nodes)
{
    int64_t tasks = divide_up(shape_tasks(shape, nodes), nodes);
    int64_t gpus = MAX(MAX(shape->gpus_per_node, divide_up(shape->gpus, nodes)), times(tasks, shape->gpus_per_task));
    int64_t cpus = times(shape->overcommits ? 1 : tasks, MAX(shape->cpus_per_task, 1));
    cpus = MAX(MAX(cpus, shape->least_cpus), times(gpus, shape->cpus_per_gpu));
    int64_t units = shape->memory_basis == MEMORY_PER_CPU ? cpus : shape->memory_basis == MEMORY_PER_GPU ? gpus : 1;
    return (struct share){cpus, gpus, times(shape->memory_mib, units)};
}
