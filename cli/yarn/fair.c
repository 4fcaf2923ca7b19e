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

struct pool {
    cJSON *queue;
    struct entries *entries;
    GPtrArray *children; /* of struct pool */
    int parent_line;     /* where it is declared to be a parent, or 0 */
};

struct file {
    struct outcome *outcome;
    struct entries *defaults;
    GHashTable *pools; /* by their `queue` */
    enum queue_policy policy;
    int leaf_count;
};

/* What a queue inherits. The entries may be NULL. */
struct heritage {
    const cJSON *submitters;
    const struct entry *min_share_timeout, *fair_share_timeout;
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

static void add_tag(struct entries *entries, const struct xml_element *tag)
{
    const char *key = tag->name;
    for (const struct older_tag *older = older_tags; older < older_tags + G_N_ELEMENTS(older_tags); older++)
        if (g_str_equal(tag->name, older->name) && !(older->is_top_only && tag->parent->parent))
            key = older->today;
    entries_add(entries, tag->children->len ? NULL : key, (struct entry){tag->name, tag->line, tag->text->str});
}

static void free_pool(gpointer pointer)
{
    struct pool *pool = pointer;
    g_ptr_array_unref(pool->children);
    g_free(pool);
}

static struct pool *pool_of(struct file *file, struct pool *parent, cJSON *queue)
{
    struct pool *pool = g_hash_table_lookup(file->pools, queue);
    if (pool)
        return pool;
    pool = g_new(struct pool, 1);
    *pool = (struct pool){queue, entries_create(), g_ptr_array_new()};
    g_hash_table_insert(file->pools, queue, pool);
    if (parent)
        g_ptr_array_add(parent->children, pool);
    return pool;
}

static void read_attributes(struct file *file, struct pool *pool, const struct xml_element *tag)
{
    for (char **attribute = tag->attributes; *attribute; attribute += 2) {
        if (g_str_equal(attribute[0], "type") && g_str_equal(attribute[1], "parent"))
            pool->parent_line = tag->line;
        else if (!g_str_equal(attribute[0], "name"))
            outcome_drop(file->outcome, &(struct entry){attribute[0], tag->line}, "a queue has no such attribute");
    }
}

/* `element` is that of `pool`, or the file's root, which holds the defaults and perhaps a queue named root. */
static void gather(struct file *file, struct pool *pool, const struct xml_element *element)
{
    for (guint index = 0; index < element->children->len; index++) {
        const struct xml_element *tag = element->children->pdata[index];
        if (!g_str_equal(tag->name, "queue") && !g_str_equal(tag->name, "pool")) {
            add_tag(element->parent ? pool->entries : file->defaults, tag);
            continue;
        }
        const char *written = xml_attribute(tag, "name");
        g_autofree char *name = g_strdup(written ? written : "");
        bool is_root = g_str_equal(g_strstrip(name), "root") && !element->parent;
        cJSON *queue = is_root ? pool->queue : outcome_child(file->outcome, pool->queue, name, ENTRY_OF(tag));
        if (queue) {
            struct pool *child = pool_of(file, pool, queue);
            read_attributes(file, child, tag);
            gather(file, child, tag);
        }
    }
}

static enum queue_policy read_policy(struct outcome *outcome, const struct entry *entry, enum queue_policy otherwise)
{
    static const char *const classes[] = {[POLICY_DRF] = ".DominantResourceFairnessPolicy",
                                          [POLICY_FAIR] = ".FairSharePolicy",
                                          [POLICY_FIFO] = ".FifoPolicy"};
    if (!entry || !strchr(entry->text, '.'))
        return entry_word(outcome, entry, QUEUE_POLICY_NAMES, otherwise);
    for (size_t policy = 0; policy < G_N_ELEMENTS(classes); policy++)
        if (g_str_has_suffix(entry->text, classes[policy]))
            return policy;
    outcome_drop(outcome, entry, "Berth cannot run a policy written in Java");
    return otherwise;
}

static void import_order(struct file *file, struct pool *pool, bool is_leaf)
{
    const struct entry *weight = entries_take(pool->entries, "weight");
    if (weight)
        cJSON_AddNumberToObject(pool->queue, "weight", entry_number(file->outcome, weight, 0, QUEUE_RATIO_MAX, 1));
    const struct entry *entry = entries_take(pool->entries, "schedulingPolicy");
    enum queue_policy policy = read_policy(file->outcome, entry, file->policy);
    if (policy == POLICY_FIFO && !is_leaf) {
        if (entry)
            outcome_drop(file->outcome, entry, "only a queue without children can be fifo");
        policy = POLICY_FAIR;
    }
    cJSON_AddStringToObject(pool->queue, "policy", QUEUE_POLICY_NAMES[policy]);
    /* A parent without children is there for the queues that YARN makes for users as they come. */
    if (is_leaf)
        cJSON_AddStringToObject(pool->queue, "share_between", pool->parent_line ? "users" : "jobs");
    if (is_leaf && pool->parent_line)
        outcome_drop(file->outcome, &(struct entry){"type", pool->parent_line},
                     "only admins create queues; this one takes jobs itself, and shares between users");
}

/* The queue's own, or else the file's default. */
static const struct entry *take_limit(struct file *file, struct pool *pool, const char *key, const char *default_key)
{
    const struct entry *own = entries_take(pool->entries, key), *usual = entries_take(file->defaults, default_key);
    if (own || pool->queue != outcome_root(file->outcome))
        return own ? own : usual;
    if (usual && outcome_has_queues(file->outcome))
        outcome_warn(file->outcome, usual, "it is set on each queue but root, which YARN limits too");
    return NULL;
}

/* Files that count memory alone, the example in YARN's manual among them, write such a maximum. */
static void forget_zero_cores(struct outcome *outcome, struct portions *max, const struct entry *entry)
{
    const struct portion *cpu = portions_find(max, "cpu"), *memory = portions_find(max, "memory");
    if (!cpu || cpu->amount > 0 || !memory || memory->amount == 0)
        return;
    max->of[cpu - max->of] = max->of[max->count - 1];
    max->count--;
    outcome_warn(outcome, entry, "0 vcores would let nothing run, and is read as no limit on cores");
}

static void import_limits(struct file *file, struct pool *pool)
{
    const struct entry *least = entries_take(pool->entries, "minResources");
    const struct entry *most = take_limit(file, pool, "maxResources", "queueMaxResourcesDefault");
    struct portions min = portions_read_fair(file->outcome, least), max = portions_read_fair(file->outcome, most);
    forget_zero_cores(file->outcome, &max, most);
    bounds_put(file->outcome, pool->queue, &min, &max, least);
    const struct entry *jobs = take_limit(file, pool, "maxRunningApps", "queueMaxAppsDefault");
    if (jobs)
        cJSON_AddNumberToObject(pool->queue, "max_running_jobs", entry_whole(file->outcome, jobs, 0, INT32_MAX, 0));
}

static void import_user_limit(struct file *file, struct pool *leaf)
{
    const struct entry *jobs = entries_take(file->defaults, "userMaxAppsDefault");
    if (!jobs)
        return;
    cJSON_AddNumberToObject(outcome_group(leaf->queue, "user_limit"), "max_running_jobs",
                            entry_whole(file->outcome, jobs, 0, INT32_MAX, 0));
    if (++file->leaf_count > 1)
        outcome_drop(file->outcome, jobs, "it limits a user in each queue, but not in all of them together");
}

/* Negative if it is not set. */
static double seconds_of(struct outcome *outcome, const struct entry *timeout)
{
    return entry_whole(outcome, timeout, -1, INFINITY, -1);
}

static bool ever_passes(struct outcome *outcome, const struct entry *timeout)
{
    return timeout && seconds_of(outcome, timeout) * 1000 <= (double)UNITS_DURATION_MAX_MS;
}

/* Returns whether the entries set any of it. */
static bool read_preemption(struct outcome *outcome, struct entries *entries, const char *const keys[3],
                            struct heritage *heritage)
{
    const struct entry *min_share = entries_take(entries, keys[0]), *fair_share = entries_take(entries, keys[1]);
    const struct entry *threshold = entries_take(entries, keys[2]);
    if (seconds_of(outcome, min_share) >= 0)
        heritage->min_share_timeout = ever_passes(outcome, min_share) ? min_share : NULL;
    if (seconds_of(outcome, fair_share) >= 0)
        heritage->fair_share_timeout = ever_passes(outcome, fair_share) ? fair_share : NULL;
    double fraction = entry_number(outcome, threshold, -INFINITY, INFINITY, heritage->threshold);
    heritage->threshold = CLAMP(fraction, 0, 1);
    if (heritage->threshold != fraction)
        outcome_warn(outcome, threshold, "it is outside 0 to 1, and is read as %g", heritage->threshold);
    return min_share || fair_share || threshold;
}

/* Berth has one delay for every ground. That of the guarantee matters most. */
static void put_preemption(struct outcome *outcome, cJSON *queue, const struct heritage *heritage)
{
    const struct entry *fair_share = heritage->fair_share_timeout;
    const struct entry *timeout = heritage->min_share_timeout ? heritage->min_share_timeout : fair_share;
    cJSON *preemption = outcome_group(queue, "preemption");
    if (timeout)
        cJSON_AddNumberToObject(preemption, "after", seconds_of(outcome, timeout));
    else
        cJSON_AddStringToObject(preemption, "after", "never");
    cJSON_AddNumberToObject(preemption, "share_threshold", fair_share ? heritage->threshold : 0);
    if (fair_share && seconds_of(outcome, fair_share) != seconds_of(outcome, timeout))
        outcome_drop(outcome, fair_share, "a queue has one delay before it evicts, and takes that of line %d",
                     timeout->line);
}

static void import_preemption(struct file *file, struct pool *pool, struct heritage *heritage)
{
    static const char *const own[] = {"minSharePreemptionTimeout", "fairSharePreemptionTimeout",
                                      "fairSharePreemptionThreshold"};
    static const char *const usual[] = {"defaultMinSharePreemptionTimeout", "defaultFairSharePreemptionTimeout",
                                        "defaultFairSharePreemptionThreshold"};
    struct outcome *outcome = file->outcome;
    bool has_defaults =
        pool->queue == outcome_root(outcome) && read_preemption(outcome, file->defaults, usual, heritage);
    if (read_preemption(outcome, pool->entries, own, heritage) || has_defaults)
        put_preemption(outcome, pool->queue, heritage);
    /* A child cannot undo its parent's protection, so `true` says nothing. */
    if (!entry_bool(outcome, entries_take(pool->entries, "allowPreemptionFrom"), true))
        cJSON_AddTrueToObject(outcome_group(pool->queue, "preemption"), "protected");
}

static void import_pool(struct file *file, struct pool *pool, struct heritage heritage)
{
    bool is_leaf = pool->children->len == 0 && pool->queue != outcome_root(file->outcome);
    import_order(file, pool, is_leaf);
    import_limits(file, pool);
    if (is_leaf) {
        import_user_limit(file, pool);
        outcome_put_default_memory(pool->queue);
    }
    import_preemption(file, pool, &heritage);
    const struct entry *list = entries_take_even_blank(pool->entries, "aclSubmitApps");
    heritage.submitters = access_import(file->outcome, pool->queue, list, heritage.submitters);
    for (guint index = 0; index < pool->children->len; index++)
        import_pool(file, pool->children->pdata[index], heritage);
    entries_finish(pool->entries, file->outcome, false);
}

/* In YARN they would bind the queues that it creates on demand. */
static void drop_limits_without_queues(struct file *file)
{
    static const char *const keys[] = {"queueMaxResourcesDefault", "queueMaxAppsDefault", "userMaxAppsDefault"};
    for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
        const struct entry *limit = entries_take(file->defaults, keys[index]);
        if (limit)
            outcome_drop(file->outcome, limit, "the file has no queue to set it on; add <queue name=\"default\"/>");
    }
}

void fair_import(struct outcome *outcome, const struct xml_element *allocations)
{
    g_autoptr(GHashTable) pools = g_hash_table_new_full(NULL, NULL, NULL, free_pool);
    struct file file = {outcome, entries_create(), pools};
    struct pool *root = pool_of(&file, NULL, outcome_root(outcome));
    gather(&file, root, allocations);
    file.policy = read_policy(outcome, entries_take(file.defaults, "defaultQueueSchedulingPolicy"), POLICY_FAIR);

    /* A default must be sound even if every queue overrides it. */
    portions_read_fair(outcome, entries_take(file.defaults, "queueMaxResourcesDefault"));
    entry_whole(outcome, entries_take(file.defaults, "queueMaxAppsDefault"), 0, INT32_MAX, 0);

    import_pool(&file, root, (struct heritage){.threshold = 0.5});
    if (!outcome_has_queues(outcome))
        drop_limits_without_queues(&file);
    entries_finish(file.defaults, outcome, false);
}
