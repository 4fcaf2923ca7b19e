/* The Fair Scheduler's allocation file. Its queues are gathered first, because one may be written in several places,
 * and the defaults may come last. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "cli/yarn/access.h"
#include "cli/yarn/bounds.h"
#include "cli/yarn/properties.h"
#include "cli/yarn/schedulers.h"
#include "service/model/queue/queue.h"

struct fair_queue {
    cJSON *queue;
    struct yarn_properties *properties;
    GPtrArray *children; /* of struct fair_queue */
    int parent_line;     /* where it is declared to be a parent, or 0 */
};

struct fair_file {
    struct import_result *result;
    struct yarn_properties *defaults;
    GHashTable *pools; /* by their `queue` */
    enum queue_policy policy;
    int leaf_count;
};

/* What a queue inherits. The properties may be NULL. */
struct inherited_settings {
    const cJSON *submitters;
    const struct yarn_property *min_share_timeout, *fair_share_timeout;
    double threshold;
};

static const struct older_tag {
    const char *name, *today;
    bool is_top_only;
} older_tags[] = {
    {"maxRunningJobs", "maxRunningApps"},
    {"schedulingMode", "schedulingPolicy"},
    {"userMaxJobsDefault", "userMaxAppsDefault"},
    {"poolMaxJobsDefault", "queueMaxAppsDefault"},
    {"defaultPoolSchedulingMode", "defaultQueueSchedulingPolicy"},
    {"defaultQueueSchedulingMode", "defaultQueueSchedulingPolicy"},
    {"fairSharePreemptionTimeout", "defaultFairSharePreemptionTimeout", .is_top_only = true},
};

static void add_tag(struct yarn_properties *properties, const struct xml_element *tag)
{
    const char *key = tag->name;
    for (const struct older_tag *older = older_tags; older < older_tags + G_N_ELEMENTS(older_tags); older++)
        if (g_str_equal(tag->name, older->name) && !(older->is_top_only && tag->parent->parent))
            key = older->today;
    properties_add(properties, tag->children->len ? NULL : key,
                   (struct yarn_property){tag->name, tag->line, tag->text->str});
}

static void free_pool(gpointer pointer)
{
    struct fair_queue *pool = pointer;
    g_ptr_array_unref(pool->children);
    g_free(pool);
}

static struct fair_queue *pool_of(struct fair_file *file, struct fair_queue *parent, cJSON *queue)
{
    struct fair_queue *pool = g_hash_table_lookup(file->pools, queue);
    if (pool)
        return pool;
    pool = g_new(struct fair_queue, 1);
    *pool = (struct fair_queue){queue, properties_create(), g_ptr_array_new()};
    g_hash_table_insert(file->pools, queue, pool);
    if (parent)
        g_ptr_array_add(parent->children, pool);
    return pool;
}

static void read_attributes(struct fair_file *file, struct fair_queue *pool, const struct xml_element *tag)
{
    for (char **attribute = tag->attributes; *attribute; attribute += 2) {
        if (g_str_equal(attribute[0], "type") && g_str_equal(attribute[1], "parent"))
            pool->parent_line = tag->line;
        else if (!g_str_equal(attribute[0], "name"))
            result_drop(file->result, &(struct yarn_property){attribute[0], tag->line},
                        "a queue has no such attribute");
    }
}

/* `element` is that of `pool`, or the file's root, which holds the defaults and perhaps a queue named root. */
static void gather(struct fair_file *file, struct fair_queue *pool, const struct xml_element *element)
{
    for (guint index = 0; index < element->children->len; index++) {
        const struct xml_element *tag = element->children->pdata[index];
        if (!g_str_equal(tag->name, "queue") && !g_str_equal(tag->name, "pool")) {
            add_tag(element->parent ? pool->properties : file->defaults, tag);
            continue;
        }
        const char *written = xml_attribute(tag, "name");
        g_autofree char *name = g_strdup(written ? written : "");
        bool is_root = g_str_equal(g_strstrip(name), "root") && !element->parent;
        cJSON *queue = is_root ? pool->queue : result_child(file->result, pool->queue, name, PROPERTY_OF(tag));
        if (queue) {
            struct fair_queue *child = pool_of(file, pool, queue);
            read_attributes(file, child, tag);
            gather(file, child, tag);
        }
    }
}

static enum queue_policy read_policy(struct import_result *result, const struct yarn_property *property,
                                     enum queue_policy otherwise)
{
    static const char *const classes[] = {[POLICY_DRF] = ".DominantResourceFairnessPolicy",
                                          [POLICY_FAIR] = ".FairSharePolicy",
                                          [POLICY_FIFO] = ".FifoPolicy"};
    if (!property || !strchr(property->text, '.'))
        return property_word(result, property, QUEUE_POLICY_NAMES, otherwise);
    for (size_t policy = 0; policy < G_N_ELEMENTS(classes); policy++)
        if (g_str_has_suffix(property->text, classes[policy]))
            return policy;
    result_drop(result, property, "Berth cannot run a policy written in Java");
    return otherwise;
}

static void import_order(struct fair_file *file, struct fair_queue *pool, bool is_leaf)
{
    const struct yarn_property *weight = properties_take(pool->properties, "weight");
    if (weight)
        cJSON_AddNumberToObject(pool->queue, "weight", property_number(file->result, weight, 0, QUEUE_RATIO_MAX, 1));
    const struct yarn_property *property = properties_take(pool->properties, "schedulingPolicy");
    enum queue_policy policy = read_policy(file->result, property, file->policy);
    if (policy == POLICY_FIFO && !is_leaf) {
        if (property)
            result_drop(file->result, property, "only a queue without children can be fifo");
        policy = POLICY_FAIR;
    }
    cJSON_AddStringToObject(pool->queue, "policy", QUEUE_POLICY_NAMES[policy]);
    /* A parent without children is there for the queues that YARN makes for users as they come. */
    if (is_leaf)
        cJSON_AddStringToObject(pool->queue, "share_between", pool->parent_line ? "users" : "jobs");
    if (is_leaf && pool->parent_line)
        result_drop(file->result, &(struct yarn_property){"type", pool->parent_line},
                    "only admins create queues; this one takes jobs itself, and shares between users");
}

/* The queue's own, or else the file's default. */
static const struct yarn_property *take_limit(struct fair_file *file, struct fair_queue *pool, const char *key,
                                              const char *default_key)
{
    const struct yarn_property *own = properties_take(pool->properties, key),
                               *usual = properties_take(file->defaults, default_key);
    if (own || pool->queue != result_root(file->result))
        return own ? own : usual;
    if (usual && result_has_queues(file->result))
        result_warn(file->result, usual, "it is set on each queue but root, which YARN limits too");
    return NULL;
}

/* Files that count memory alone, the example in YARN's manual among them, write such a maximum. */
static void forget_zero_cores(struct import_result *result, struct yarn_quantities *max,
                              const struct yarn_property *property)
{
    const struct yarn_quantity *cpu = quantities_find(max, "cpu"), *memory = quantities_find(max, "memory");
    if (!cpu || cpu->amount > 0 || !memory || memory->amount == 0)
        return;
    max->of[cpu - max->of] = max->of[max->count - 1];
    max->count--;
    result_warn(result, property, "0 vcores would let nothing run, and is read as no limit on cores");
}

static void import_limits(struct fair_file *file, struct fair_queue *pool)
{
    const struct yarn_property *least = properties_take(pool->properties, "minResources");
    const struct yarn_property *most = take_limit(file, pool, "maxResources", "queueMaxResourcesDefault");
    struct yarn_quantities min = quantities_read_fair(file->result, least),
                           max = quantities_read_fair(file->result, most);
    forget_zero_cores(file->result, &max, most);
    bounds_put(file->result, pool->queue, &min, &max, least);
    const struct yarn_property *jobs = take_limit(file, pool, "maxRunningApps", "queueMaxAppsDefault");
    if (jobs)
        cJSON_AddNumberToObject(pool->queue, "max_running_jobs", property_whole(file->result, jobs, 0, INT32_MAX, 0));
}

static void import_user_limit(struct fair_file *file, struct fair_queue *leaf)
{
    const struct yarn_property *jobs = properties_take(file->defaults, "userMaxAppsDefault");
    if (!jobs)
        return;
    cJSON_AddNumberToObject(result_group(leaf->queue, "user_limit"), "max_running_jobs",
                            property_whole(file->result, jobs, 0, INT32_MAX, 0));
    if (++file->leaf_count > 1)
        result_drop(file->result, jobs, "it limits a user in each queue, but not in all of them together");
}

/* Negative if it is not set. */
static double seconds_of(struct import_result *result, const struct yarn_property *timeout)
{
    return property_whole(result, timeout, -1, INFINITY, -1);
}

static bool ever_passes(struct import_result *result, const struct yarn_property *timeout)
{
    return timeout && seconds_of(result, timeout) * 1000 <= (double)UNITS_DURATION_MAX_MS;
}

/* Returns whether the properties set any of it. */
static bool read_preemption(struct import_result *result, struct yarn_properties *properties, const char *const keys[3],
                            struct inherited_settings *inherited)
{
    const struct yarn_property *min_share = properties_take(properties, keys[0]),
                               *fair_share = properties_take(properties, keys[1]);
    const struct yarn_property *threshold = properties_take(properties, keys[2]);
    if (seconds_of(result, min_share) >= 0)
        inherited->min_share_timeout = ever_passes(result, min_share) ? min_share : NULL;
    if (seconds_of(result, fair_share) >= 0)
        inherited->fair_share_timeout = ever_passes(result, fair_share) ? fair_share : NULL;
    double fraction = property_number(result, threshold, -INFINITY, INFINITY, inherited->threshold);
    inherited->threshold = CLAMP(fraction, 0, 1);
    if (inherited->threshold != fraction)
        result_warn(result, threshold, "it is outside 0 to 1, and is read as %g", inherited->threshold);
    return min_share || fair_share || threshold;
}

/* Berth has one delay for every ground. That of the guarantee matters most. */
static void put_preemption(struct import_result *result, cJSON *queue, const struct inherited_settings *inherited)
{
    const struct yarn_property *fair_share = inherited->fair_share_timeout;
    const struct yarn_property *timeout = inherited->min_share_timeout ? inherited->min_share_timeout : fair_share;
    cJSON *preemption = result_group(queue, "preemption");
    if (timeout)
        cJSON_AddNumberToObject(preemption, "after", seconds_of(result, timeout));
    else
        cJSON_AddStringToObject(preemption, "after", "never");
    cJSON_AddNumberToObject(preemption, "share_threshold", fair_share ? inherited->threshold : 0);
    if (fair_share && seconds_of(result, fair_share) != seconds_of(result, timeout))
        result_drop(result, fair_share, "a queue has one delay before it evicts, and takes that of line %d",
                    timeout->line);
}

static void import_preemption(struct fair_file *file, struct fair_queue *pool, struct inherited_settings *inherited)
{
    static const char *const own[] = {"minSharePreemptionTimeout", "fairSharePreemptionTimeout",
                                      "fairSharePreemptionThreshold"};
    static const char *const usual[] = {"defaultMinSharePreemptionTimeout", "defaultFairSharePreemptionTimeout",
                                        "defaultFairSharePreemptionThreshold"};
    struct import_result *result = file->result;
    bool has_defaults = pool->queue == result_root(result) && read_preemption(result, file->defaults, usual, inherited);
    if (read_preemption(result, pool->properties, own, inherited) || has_defaults)
        put_preemption(result, pool->queue, inherited);
    /* A child cannot undo its parent's protection, so `true` says nothing. */
    if (!property_bool(result, properties_take(pool->properties, "allowPreemptionFrom"), true))
        cJSON_AddTrueToObject(result_group(pool->queue, "preemption"), "protected");
}

static void import_pool(struct fair_file *file, struct fair_queue *pool, struct inherited_settings inherited)
{
    bool is_leaf = pool->children->len == 0 && pool->queue != result_root(file->result);
    import_order(file, pool, is_leaf);
    import_limits(file, pool);
    if (is_leaf) {
        import_user_limit(file, pool);
        result_put_default_memory(pool->queue);
    }
    import_preemption(file, pool, &inherited);
    const struct yarn_property *list = properties_take_even_blank(pool->properties, "aclSubmitApps");
    inherited.submitters = access_import(file->result, pool->queue, list, inherited.submitters);
    for (guint index = 0; index < pool->children->len; index++)
        import_pool(file, pool->children->pdata[index], inherited);
    properties_finish(pool->properties, file->result, false);
}

/* In YARN they would bind the queues that it creates on demand. */
static void drop_limits_without_queues(struct fair_file *file)
{
    static const char *const keys[] = {"queueMaxResourcesDefault", "queueMaxAppsDefault", "userMaxAppsDefault"};
    for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
        const struct yarn_property *limit = properties_take(file->defaults, keys[index]);
        if (limit)
            result_drop(file->result, limit, "the file has no queue to set it on; add <queue name=\"default\"/>");
    }
}

void fair_import(struct import_result *result, const struct xml_element *allocations)
{
    g_autoptr(GHashTable) pools = g_hash_table_new_full(NULL, NULL, NULL, free_pool);
    struct fair_file file = {result, properties_create(), pools};
    struct fair_queue *root = pool_of(&file, NULL, result_root(result));
    gather(&file, root, allocations);
    file.policy = read_policy(result, properties_take(file.defaults, "defaultQueueSchedulingPolicy"), POLICY_FAIR);

    /* A default must be sound even if every queue overrides it. */
    quantities_read_fair(result, properties_take(file.defaults, "queueMaxResourcesDefault"));
    property_whole(result, properties_take(file.defaults, "queueMaxAppsDefault"), 0, INT32_MAX, 0);

    import_pool(&file, root, (struct inherited_settings){.threshold = 0.5});
    if (!result_has_queues(result))
        drop_limits_without_queues(&file);
    properties_finish(file.defaults, result, false);
}
