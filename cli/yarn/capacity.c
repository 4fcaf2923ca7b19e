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

struct capacity_file {
    struct import_result *result;
    struct yarn_properties *properties;
    bool needs_whole_sums;
    int leaf_count;
};

/* A queue, and what its children inherit. */
struct capacity_queue {
    cJSON *queue;
    struct yarn_quantities min, max;
    const cJSON *submitters;
    cJSON *user_weights;
    double max_lifetime_s, default_lifetime_s; /* 0: none */
};

static void import_children(struct capacity_file *file, const struct capacity_queue *parent,
                            const struct yarn_property *list);

/* A name or a value is a tag or an attribute. NULL if the property has neither. */
static const char *part_of(const struct xml_element *element, const char *name, int *line)
{
    const struct xml_element *tag = xml_child(element, name);
    *line = (tag ? tag : element)->line;
    return tag ? tag->text->str : xml_attribute(element, name);
}

/* As in Hadoop, an empty value is none, although a space is one; and a final property cannot be set again. */
static void add_property(struct capacity_file *file, const struct xml_element *element, GHashTable *final_names)
{
    struct yarn_property property = {0};
    int line;
    g_autofree char *name = g_strdup(part_of(element, "name", &property.line));
    g_autofree char *is_final = g_strdup(part_of(element, "final", &line));
    property.raw_text = part_of(element, "value", &property.text_line);
    if (!g_str_equal(element->name, "property") || !name) {
        properties_add(file->properties, NULL, (struct yarn_property){element->name, element->line, element->name});
        return;
    }
    property.name = g_strstrip(name);
    if (!property.raw_text || !property.raw_text[0])
        return;
    if (g_hash_table_contains(final_names, name))
        result_drop(file->result, &property, "an earlier property of this name is final");
    else
        properties_add(file->properties, name, property);
    if (is_final && g_str_equal(g_strstrip(is_final), "true"))
        g_hash_table_add(final_names, g_steal_pointer(&name));
}

static char *key_of(const cJSON *queue, const char *name)
{
    const char *path = json_get_text(queue, "path", "");
    return g_strconcat(PREFIX, g_str_equal(path, "root") ? "" : "root.", path, ".", name, NULL);
}

static const struct yarn_property *take(struct capacity_file *file, const cJSON *queue, const char *name)
{
    g_autofree char *key = key_of(queue, name);
    return properties_take(file->properties, key);
}

/* For the settings that have a default for the whole file. */
static const struct yarn_property *take_or_default(struct capacity_file *file, const cJSON *queue, const char *name)
{
    g_autofree char *key = g_strconcat(PREFIX, name, NULL);
    const struct yarn_property *own = take(file, queue, name), *usual = properties_take(file->properties, key);
    return own ? own : usual;
}

static void read_user_weights(struct capacity_file *file, struct capacity_queue *level)
{
    g_autofree char *prefix = key_of(level->queue, "user-settings.");
    g_autoptr(GPtrArray) keys = properties_keys(file->properties, prefix);
    for (guint index = 0; index < keys->len; index++) {
        const char *key = keys->pdata[index], *rest = key + strlen(prefix);
        g_autofree char *user =
            g_str_has_suffix(rest, ".weight") ? g_strndup(rest, strlen(rest) - strlen(".weight")) : NULL;
        const struct yarn_property *weight =
            user && text_is_name(user, TEXT_NAME_MARKS) ? properties_take(file->properties, key) : NULL;
        if (!weight)
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(level->user_weights, user);
        cJSON_AddNumberToObject(level->user_weights, user,
                                property_number(file->result, weight, 0, QUEUE_RATIO_MAX, 1));
    }
}

static void import_user_limit(struct capacity_file *file, const struct capacity_queue *leaf)
{
    struct import_result *result = file->result;
    cJSON *limit = result_group(leaf->queue, "user_limit");
    const struct yarn_property *percent = take_or_default(file, leaf->queue, "minimum-user-limit-percent");
    if (percent)
        cJSON_AddNumberToObject(limit, "min_percent", property_number(result, percent, 0, 100, 100));
    double factor =
        property_number(result, take_or_default(file, leaf->queue, "user-limit-factor"), -1, QUEUE_RATIO_MAX, 1);
    if (factor >= 0)
        cJSON_AddNumberToObject(limit, "factor", factor);
    if (leaf->user_weights->child)
        cJSON_AddItemToObject(limit, "weights", cJSON_Duplicate(leaf->user_weights, true));
    const struct yarn_property *jobs = properties_take(file->properties, PREFIX "user.max-parallel-apps");
    if (jobs)
        cJSON_AddNumberToObject(limit, "max_running_jobs", property_whole(result, jobs, 0, INT32_MAX, 0));
    if (jobs && ++file->leaf_count > 1)
        result_drop(result, jobs, "it limits a user in each queue, but not in all of them together");
}

/* Below 0 it is inherited, and 0 is none. */
static void read_lifetime(struct capacity_file *file, const cJSON *queue, const char *name, double *lifetime_s)
{
    double seconds = property_whole(file->result, take(file, queue, name), -INFINITY, INFINITY, -1);
    if (seconds >= 0)
        *lifetime_s = seconds * 1000 <= (double)UNITS_DURATION_MAX_MS ? seconds : 0;
}

/* On leaves alone, because a child in Berth cannot be rid of its parent's. A job that names none gets the maximum. */
static void put_lifetimes(const struct capacity_queue *leaf)
{
    double most_s = leaf->max_lifetime_s, usual_s = leaf->default_lifetime_s;
    if (most_s > 0) {
        cJSON_AddNumberToObject(leaf->queue, "max_time_limit", most_s);
        usual_s = usual_s > 0 ? fmin(usual_s, most_s) : most_s;
    }
    if (usual_s > 0)
        cJSON_AddNumberToObject(result_group(leaf->queue, "defaults"), "time_limit", usual_s);
}

static void import_order(struct capacity_file *file, cJSON *queue, bool is_leaf)
{
    const struct yarn_property *property = take(file, queue, "ordering-policy");
    const char *usual = is_leaf ? "fifo" : "utilization";
    bool is_fair = is_leaf && property && g_ascii_strcasecmp(property->text, "fair") == 0;
    if (property && !is_fair && g_ascii_strcasecmp(property->text, usual) != 0)
        result_drop(file->result, property, "%s", is_leaf ? "jobs go in fifo order" : "queues go by their use");
    if (is_leaf) {
        cJSON_AddStringToObject(queue, "policy", is_fair ? "fair" : "fifo");
        cJSON_AddStringToObject(queue, "share_between", "jobs");
    }
}

static void import_switches(struct capacity_file *file, cJSON *queue)
{
    static const char *const states[] = {"RUNNING", "STOPPED", "DRAINING", NULL};
    struct import_result *result = file->result;
    if (property_word(result, take(file, queue, "state"), states, 0) > 0)
        cJSON_AddTrueToObject(queue, "closed");
    const struct yarn_property *is_protected = take(file, queue, "disable_preemption");
    if (is_protected)
        cJSON_AddBoolToObject(result_group(queue, "preemption"), "protected",
                              property_bool(result, is_protected, false));
    const struct yarn_property *jobs =
        (queue == result_root(result) ? take : take_or_default)(file, queue, "max-parallel-apps");
    if (jobs)
        cJSON_AddNumberToObject(queue, "max_running_jobs", property_whole(result, jobs, 0, INT32_MAX, 0));
}

/* `level` has the queue's own bounds, and otherwise what its parent passes on. */
static void import_queue(struct capacity_file *file, struct capacity_queue level)
{
    g_autoptr(cJSON) user_weights = cJSON_Duplicate(level.user_weights, true);
    level.user_weights = user_weights;
    read_user_weights(file, &level);
    read_lifetime(file, level.queue, "maximum-application-lifetime", &level.max_lifetime_s);
    read_lifetime(file, level.queue, "default-application-lifetime", &level.default_lifetime_s);
    g_autofree char *access_key = key_of(level.queue, "acl_submit_applications");
    const struct yarn_property *access = properties_take_even_blank(file->properties, access_key);
    level.submitters = access_import(file->result, level.queue, access, level.submitters);
    import_switches(file, level.queue);

    const struct yarn_property *children = take(file, level.queue, "queues");
    import_order(file, level.queue, !children);
    if (children) {
        import_children(file, &level, children);
    } else {
        import_user_limit(file, &level);
        put_lifetimes(&level);
        result_put_default_memory(level.queue);
    }
}

static struct yarn_quantities read_maximum(struct import_result *result, const struct yarn_property *property)
{
    struct yarn_quantities all = quantities_of_all(100, QUANTITY_PERCENT);
    if (!property || g_regex_match_simple("^-1(\\.0*)?$", property->text, 0, 0))
        return all;
    struct yarn_quantities max = quantities_read_capacity(result, property);
    for (size_t index = 0; index < max.count; index++) {
        if (max.of[index].unit == QUANTITY_WEIGHT) {
            result_refuse(result, property, "a maximum cannot be a weight; write a percentage, or resources");
            return all;
        }
    }
    return max;
}

/* Narrows the bounds in `level`, which are the parent's, to the queue's own. The root has no `sibling`. */
static void import_bounds(struct capacity_file *file, struct capacity_queue *level, const struct sibling *sibling,
                          const GArray *siblings)
{
    const struct yarn_property *most = take(file, level->queue, "maximum-capacity");
    struct yarn_quantities written_max = read_maximum(file->result, most), none = {0};
    level->max = shares_resolve(&written_max, &level->max, NULL);
    if (sibling)
        level->min = shares_resolve(&sibling->capacity, &level->min, siblings);
    bounds_put(file->result, level->queue, sibling ? &level->min : &none, most ? &level->max : &none,
               sibling ? sibling->origin : NULL);
}

static GArray *read_siblings(struct capacity_file *file, const cJSON *parent, const struct yarn_property *list)
{
    GArray *siblings = g_array_new(false, false, sizeof(struct sibling));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = g_strsplit(list->text, ",", -1);
    for (char **name = names; *name; name++) {
        cJSON *queue = g_strstrip(*name)[0] ? result_child(file->result, parent, *name, list) : NULL;
        if (!queue || !g_hash_table_add(seen, queue))
            continue;
        struct sibling sibling = {queue, take(file, queue, "capacity"), quantities_of_all(0, QUANTITY_PERCENT)};
        if (sibling.origin)
            sibling.capacity = quantities_read_capacity(file->result, sibling.origin);
        else
            result_warn(file->result, list, "%s has no capacity, and gets only what others leave", *name);
        g_array_append_val(siblings, sibling);
    }
    return siblings;
}

static void import_children(struct capacity_file *file, const struct capacity_queue *parent,
                            const struct yarn_property *list)
{
    g_autoptr(GArray) siblings = read_siblings(file, parent->queue, list);
    double total = shares_total_percent(siblings);
    if (total > 100 + PERCENT_SLACK && file->needs_whole_sums)
        result_refuse(file->result, list, "the capacities of these queues come to %g; make that 100", total);
    else if (total > 0 && fabs(total - 100) > PERCENT_SLACK)
        result_warn(file->result, list, "the capacities of these queues come to %g, not 100", total);
    shares_put_weights(file->result, siblings, list);
    for (guint index = 0; index < siblings->len; index++) {
        const struct sibling *sibling = &g_array_index(siblings, struct sibling, index);
        struct capacity_queue level = *parent;
        level.queue = sibling->queue;
        import_bounds(file, &level, sibling, siblings);
        import_queue(file, level);
    }
}

static void import_root(struct capacity_file *file)
{
    struct import_result *result = file->result;
    const struct yarn_property *calculator = properties_take(file->properties, PREFIX "resource-calculator");
    if (calculator && !g_str_has_suffix(calculator->text, "DominantResourceCalculator"))
        result_drop(result, calculator, "Berth counts every resource, not memory alone");
    file->needs_whole_sums =
        property_bool(result, properties_take(file->properties, PREFIX "legacy-queue-mode.enabled"), true);

    g_autoptr(cJSON) no_weights = cJSON_CreateObject();
    struct yarn_quantities all = quantities_of_all(100, QUANTITY_PERCENT);
    struct capacity_queue root = {result_root(result), all, all, .user_weights = no_weights};
    const struct yarn_property *capacity = take(file, root.queue, "capacity");
    struct yarn_quantities written = quantities_read_capacity(result, capacity);
    if (written.count && (written.of[0].unit != QUANTITY_PERCENT || written.of[0].amount != 100))
        result_drop(result, capacity, "root always has the whole cluster");
    import_bounds(file, &root, NULL, NULL);
    import_queue(file, root);
}

void capacity_import(struct import_result *result, const struct xml_element *configuration)
{
    struct capacity_file file = {result, properties_create()};
    g_autoptr(GHashTable) final_names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint index = 0; index < configuration->children->len; index++)
        add_property(&file, configuration->children->pdata[index], final_names);
    if (take(&file, result_root(result), "queues"))
        import_root(&file);
    else
        result_refuse(result, PROPERTY_OF(configuration),
                      "it has no " PREFIX "root.queues; name a capacity-scheduler.xml or a fair-scheduler.xml");
    properties_finish(file.properties, result, true);
}
