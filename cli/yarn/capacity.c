/* The Capacity Scheduler's file: a flat list of properties, whose names hold the paths of queues. */
#include <math.h>
#include <string.h>

#include "base/json/read.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/yarn/access.h"
#include "cli/yarn/properties.h"
#include "cli/yarn/schedulers.h"
#include "cli/yarn/shares.h"
#include "service/model/queue/queue.h"

#define PREFIX "yarn.scheduler.capacity."

/* YARN lets the percentages of siblings miss 100 by so much. */
#define PERCENT_SLACK 0.0501

struct file {
    struct outcome *outcome;
    struct entries *properties;
    bool needs_whole_sums;
    int leaf_count;
};

/* A queue, and what its children inherit. */
struct level {
    cJSON *queue;
    struct portions min, max;
    const cJSON *submitters;
    cJSON *user_weights;
    double max_lifetime_s, default_lifetime_s; /* 0: none */
};

static void import_children(struct file *file, const struct level *parent, const struct entry *list);

/* A name or a value is a tag or an attribute. NULL if the property has neither. */
static const char *part_of(const struct xml_element *property, const char *name, int *line)
{
    const struct xml_element *tag = xml_child(property, name);
    *line = (tag ? tag : property)->line;
    return tag ? tag->text->str : xml_attribute(property, name);
}

/* As in Hadoop, an empty value is none, although a space is one; and a final property cannot be set again. */
static void add_property(struct file *file, const struct xml_element *property, GHashTable *final_names)
{
    struct entry entry = {0};
    int line;
    g_autofree char *name = g_strdup(part_of(property, "name", &entry.line));
    g_autofree char *is_final = g_strdup(part_of(property, "final", &line));
    entry.raw_text = part_of(property, "value", &entry.text_line);
    if (!g_str_equal(property->name, "property") || !name) {
        entries_add(file->properties, NULL, (struct entry){property->name, property->line, property->name});
        return;
    }
    entry.name = g_strstrip(name);
    if (!entry.raw_text || !entry.raw_text[0])
        return;
    if (g_hash_table_contains(final_names, name))
        outcome_drop(file->outcome, &entry, "an earlier property of this name is final");
    else
        entries_add(file->properties, name, entry);
    if (is_final && g_str_equal(g_strstrip(is_final), "true"))
        g_hash_table_add(final_names, g_steal_pointer(&name));
}

static char *key_of(const cJSON *queue, const char *name)
{
    const char *path = json_get_text(queue, "path", "");
    return g_strconcat(PREFIX, g_str_equal(path, "root") ? "" : "root.", path, ".", name, NULL);
}

static const struct entry *take(struct file *file, const cJSON *queue, const char *name)
{
    g_autofree char *key = key_of(queue, name);
    return entries_take(file->properties, key);
}

/* For the settings that have a default for the whole file. */
static const struct entry *take_or_default(struct file *file, const cJSON *queue, const char *name)
{
    g_autofree char *key = g_strconcat(PREFIX, name, NULL);
    const struct entry *own = take(file, queue, name), *usual = entries_take(file->properties, key);
    return own ? own : usual;
}

static void read_user_weights(struct file *file, struct level *level)
{
    g_autofree char *prefix = key_of(level->queue, "user-settings.");
    g_autoptr(GPtrArray) keys = entries_keys(file->properties, prefix);
    for (guint index = 0; index < keys->len; index++) {
        const char *key = keys->pdata[index], *rest = key + strlen(prefix);
        g_autofree char *user =
            g_str_has_suffix(rest, ".weight") ? g_strndup(rest, strlen(rest) - strlen(".weight")) : NULL;
        const struct entry *weight =
            user && text_is_name(user, TEXT_NAME_MARKS) ? entries_take(file->properties, key) : NULL;
        if (!weight)
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(level->user_weights, user);
        cJSON_AddNumberToObject(level->user_weights, user, entry_number(file->outcome, weight, 0, QUEUE_RATIO_MAX, 1));
    }
}

static void import_user_limit(struct file *file, const struct level *leaf)
{
    struct outcome *outcome = file->outcome;
    cJSON *limit = outcome_group(leaf->queue, "user_limit");
    const struct entry *percent = take_or_default(file, leaf->queue, "minimum-user-limit-percent");
    if (percent)
        cJSON_AddNumberToObject(limit, "min_percent", entry_number(outcome, percent, 0, 100, 100));
    double factor =
        entry_number(outcome, take_or_default(file, leaf->queue, "user-limit-factor"), -1, QUEUE_RATIO_MAX, 1);
    if (factor >= 0)
        cJSON_AddNumberToObject(limit, "factor", factor);
    if (leaf->user_weights->child)
        cJSON_AddItemToObject(limit, "weights", cJSON_Duplicate(leaf->user_weights, true));
    const struct entry *jobs = entries_take(file->properties, PREFIX "user.max-parallel-apps");
    if (jobs)
        cJSON_AddNumberToObject(limit, "max_running_jobs", entry_whole(outcome, jobs, 0, INT32_MAX, 0));
    if (jobs && ++file->leaf_count > 1)
        outcome_drop(outcome, jobs, "it limits a user in each queue, but not in all of them together");
}

/* Below 0 it is inherited, and 0 is none. */
static void read_lifetime(struct file *file, const cJSON *queue, const char *name, double *lifetime_s)
{
    double seconds = entry_whole(file->outcome, take(file, queue, name), -INFINITY, INFINITY, -1);
    if (seconds >= 0)
        *lifetime_s = seconds * 1000 <= (double)UNITS_DURATION_MAX_MS ? seconds : 0;
}

/* On leaves alone, because a child in Berth cannot be rid of its parent's. A job that names none gets the maximum. */
static void put_lifetimes(const struct level *leaf)
{
    double most_s = leaf->max_lifetime_s, usual_s = leaf->default_lifetime_s;
    if (most_s > 0) {
        cJSON_AddNumberToObject(leaf->queue, "max_time_limit", most_s);
        usual_s = usual_s > 0 ? fmin(usual_s, most_s) : most_s;
    }
    if (usual_s > 0)
        cJSON_AddNumberToObject(outcome_group(leaf->queue, "defaults"), "time_limit", usual_s);
}

static void import_order(struct file *file, cJSON *queue, bool is_leaf)
{
    const struct entry *entry = take(file, queue, "ordering-policy");
    const char *usual = is_leaf ? "fifo" : "utilization";
    bool is_fair = is_leaf && entry && g_ascii_strcasecmp(entry->text, "fair") == 0;
    if (entry && !is_fair && g_ascii_strcasecmp(entry->text, usual) != 0)
        outcome_drop(file->outcome, entry, "%s", is_leaf ? "jobs go in fifo order" : "queues go by their use");
    if (is_leaf) {
        cJSON_AddStringToObject(queue, "policy", is_fair ? "fair" : "fifo");
        cJSON_AddStringToObject(queue, "share_between", "jobs");
    }
}

static void import_switches(struct file *file, cJSON *queue)
{
    static const char *const states[] = {"RUNNING", "STOPPED", "DRAINING", NULL};
    struct outcome *outcome = file->outcome;
    if (entry_word(outcome, take(file, queue, "state"), states, 0) > 0)
        cJSON_AddTrueToObject(queue, "closed");
    const struct entry *is_protected = take(file, queue, "disable_preemption");
    if (is_protected)
        cJSON_AddBoolToObject(outcome_group(queue, "preemption"), "protected",
                              entry_bool(outcome, is_protected, false));
    const struct entry *jobs =
        (queue == outcome_root(outcome) ? take : take_or_default)(file, queue, "max-parallel-apps");
    if (jobs)
        cJSON_AddNumberToObject(queue, "max_running_jobs", entry_whole(outcome, jobs, 0, INT32_MAX, 0));
}

/* `level` has the queue's own bounds, and otherwise what its parent passes on. */
static void import_queue(struct file *file, struct level level)
{
    g_autoptr(cJSON) user_weights = cJSON_Duplicate(level.user_weights, true);
    level.user_weights = user_weights;
    read_user_weights(file, &level);
    read_lifetime(file, level.queue, "maximum-application-lifetime", &level.max_lifetime_s);
    read_lifetime(file, level.queue, "default-application-lifetime", &level.default_lifetime_s);
    g_autofree char *access_key = key_of(level.queue, "acl_submit_applications");
    const struct entry *access = entries_take_even_blank(file->properties, access_key);
    level.submitters = access_import(file->outcome, level.queue, access, level.submitters);
    import_switches(file, level.queue);

    const struct entry *children = take(file, level.queue, "queues");
    import_order(file, level.queue, !children);
    if (children) {
        import_children(file, &level, children);
    } else {
        import_user_limit(file, &level);
        put_lifetimes(&level);
        outcome_put_default_memory(level.queue);
    }
}

static struct portions read_maximum(struct outcome *outcome, const struct entry *entry)
{
    struct portions all = portions_of_all(100, PORTION_PERCENT);
    if (!entry || g_regex_match_simple("^-1(\\.0*)?$", entry->text, 0, 0))
        return all;
    struct portions max = portions_read_capacity(outcome, entry);
    for (size_t index = 0; index < max.count; index++) {
        if (max.of[index].unit == PORTION_WEIGHT) {
            outcome_refuse(outcome, entry, "a maximum cannot be a weight; write a percentage, or resources");
            return all;
        }
    }
    return max;
}

/* Narrows the bounds in `level`, which are the parent's, to the queue's own. The root has no `sibling`. */
static void import_bounds(struct file *file, struct level *level, const struct sibling *sibling, const GArray *siblings)
{
    const struct entry *most = take(file, level->queue, "maximum-capacity");
    struct portions written_max = read_maximum(file->outcome, most), none = {0};
    level->max = shares_resolve(&written_max, &level->max, NULL);
    if (sibling)
        level->min = shares_resolve(&sibling->capacity, &level->min, siblings);
    bounds_put(file->outcome, level->queue, sibling ? &level->min : &none, most ? &level->max : &none,
               sibling ? sibling->origin : NULL);
}

static GArray *read_siblings(struct file *file, const cJSON *parent, const struct entry *list)
{
    GArray *siblings = g_array_new(false, false, sizeof(struct sibling));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = g_strsplit(list->text, ",", -1);
    for (char **name = names; *name; name++) {
        cJSON *queue = g_strstrip(*name)[0] ? outcome_child(file->outcome, parent, *name, list) : NULL;
        if (!queue || !g_hash_table_add(seen, queue))
            continue;
        struct sibling sibling = {queue, take(file, queue, "capacity"), portions_of_all(0, PORTION_PERCENT)};
        if (sibling.origin)
            sibling.capacity = portions_read_capacity(file->outcome, sibling.origin);
        else
            outcome_warn(file->outcome, list, "%s has no capacity, and gets only what others leave", *name);
        g_array_append_val(siblings, sibling);
    }
    return siblings;
}

static void import_children(struct file *file, const struct level *parent, const struct entry *list)
{
    g_autoptr(GArray) siblings = read_siblings(file, parent->queue, list);
    double total = shares_total_percent(siblings);
    if (total > 100 + PERCENT_SLACK && file->needs_whole_sums)
        outcome_refuse(file->outcome, list, "the capacities of these queues come to %g; make that 100", total);
    else if (total > 0 && fabs(total - 100) > PERCENT_SLACK)
        outcome_warn(file->outcome, list, "the capacities of these queues come to %g, not 100", total);
    shares_put_weights(file->outcome, siblings, list);
    for (guint index = 0; index < siblings->len; index++) {
        const struct sibling *sibling = &g_array_index(siblings, struct sibling, index);
        struct level level = *parent;
        level.queue = sibling->queue;
        import_bounds(file, &level, sibling, siblings);
        import_queue(file, level);
    }
}

static void import_root(struct file *file)
{
    struct outcome *outcome = file->outcome;
    const struct entry *calculator = entries_take(file->properties, PREFIX "resource-calculator");
    if (calculator && !g_str_has_suffix(calculator->text, "DominantResourceCalculator"))
        outcome_drop(outcome, calculator, "Berth counts every resource, not memory alone");
    file->needs_whole_sums =
        entry_bool(outcome, entries_take(file->properties, PREFIX "legacy-queue-mode.enabled"), true);

    g_autoptr(cJSON) no_weights = cJSON_CreateObject();
    struct portions all = portions_of_all(100, PORTION_PERCENT);
    struct level root = {outcome_root(outcome), all, all, .user_weights = no_weights};
    const struct entry *capacity = take(file, root.queue, "capacity");
    struct portions written = portions_read_capacity(outcome, capacity);
    if (written.count && (written.of[0].unit != PORTION_PERCENT || written.of[0].amount != 100))
        outcome_drop(outcome, capacity, "root always has the whole cluster");
    import_bounds(file, &root, NULL, NULL);
    import_queue(file, root);
}

void capacity_import(struct outcome *outcome, const struct xml_element *configuration)
{
    struct file file = {outcome, entries_create()};
    g_autoptr(GHashTable) final_names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint index = 0; index < configuration->children->len; index++)
        add_property(&file, configuration->children->pdata[index], final_names);
    if (take(&file, outcome_root(outcome), "queues"))
        import_root(&file);
    else
        outcome_refuse(outcome, ENTRY_OF(configuration),
                       "it has no " PREFIX "root.queues; name a capacity-scheduler.xml or a fair-scheduler.xml");
    entries_finish(file.properties, outcome, true);
}
