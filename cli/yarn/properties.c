#include "cli/yarn/properties.h"

#include <math.h>
#include <string.h>

struct stored_property {
    struct yarn_property property;
    const struct stored_property *overridden_by;
    bool is_taken;
};

struct yarn_properties {
    GTree *by_key;
    GPtrArray *all; /* of struct stored_property */
    GStringChunk *texts;
};

/* The first whose pattern matches a property's name explains why it is dropped. */
static const struct drop_reason {
    const char *pattern, *reason;
} DROP_REASONS[] = {
    {"*AMShare*", "Berth has no application masters"},
    {"*am-resource*", "Berth has no application masters"},
    {"aclAdminister*", "only admins change queues, or other users' jobs"},
    {"*_administer_*", "only admins change queues, or other users' jobs"},
    {"*Placement*", "a job goes to the queue that it names, or to its token's"},
    {"*mapping*", "a job goes to the queue that it names, or to its token's"},
    {"*maxChildResources*", "only admins create queues"},
    {"*auto-*", "only admins create queues"},
    {"*leaf-queue-template*", "only admins create queues"},
    {"*maxContainerAllocation*", "Berth has no limit on the size of one task"},
    {"*maximum-allocation*", "Berth has no limit on the size of one task"},
    {"*maximum-applications*", "Berth limits the jobs that run, not those that wait"},
    {"*node-label*", "use a dedicated node, or constraints on labels"},
    {"*locality*", "use constraints on labels"},
    {"*include", "other files are not read; paste their text here"},
    {"user", "a queue's limit on running jobs is the same for each of its users"},
    {"*.user.*.max-parallel-apps", "a queue's limit on running jobs is the same for each of its users"},
    {"*reserv*", "room cannot be booked ahead"},
    {"*", "Berth has no such setting, or it is not in a queue that can have it"},
};

static int compare_keys(gconstpointer one, gconstpointer other)
{
    return strcmp(one, other);
}

struct yarn_properties *properties_create(void)
{
    struct yarn_properties *properties = g_new(struct yarn_properties, 1);
    *properties = (struct yarn_properties){g_tree_new(compare_keys), g_ptr_array_new_with_free_func(g_free),
                                           g_string_chunk_new(64)};
    return properties;
}

static void drop(struct import_result *result, const struct stored_property *stored)
{
    const struct stored_property *next = stored->overridden_by;
    if (next && next->is_taken) {
        if (!g_str_equal(next->property.raw_text, stored->property.raw_text))
            result_drop(result, &stored->property, "line %d sets it again", next->property.line);
        return;
    }
    const struct drop_reason *match = DROP_REASONS;
    while (!g_pattern_match_simple(match->pattern, stored->property.name))
        match++;
    result_drop(result, &stored->property, "%s", match->reason);
}

void properties_finish(struct yarn_properties *properties, struct import_result *result, bool blank_is_unset)
{
    /* Backwards, so that a property is known to have been taken before the one that it overrides is judged. */
    for (guint index = properties->all->len; index-- > 0;) {
        struct stored_property *stored = properties->all->pdata[index];
        if (!stored->is_taken && (stored->property.text[0] || !blank_is_unset))
            drop(result, stored);
        stored->is_taken |= stored->overridden_by && stored->overridden_by->is_taken;
    }
    g_tree_unref(properties->by_key);
    g_ptr_array_unref(properties->all);
    g_string_chunk_free(properties->texts);
    g_free(properties);
}

void properties_add(struct yarn_properties *properties, const char *key, struct yarn_property property)
{
    struct stored_property *stored = g_new0(struct stored_property, 1);
    stored->property = property;
    stored->property.name = g_string_chunk_insert(properties->texts, property.name);
    stored->property.raw_text = g_string_chunk_insert(properties->texts, property.raw_text);
    stored->property.text = g_strstrip(g_string_chunk_insert(properties->texts, property.raw_text));
    g_ptr_array_add(properties->all, stored);
    if (!key)
        return;
    struct stored_property *earlier = g_tree_lookup(properties->by_key, key);
    if (earlier)
        earlier->overridden_by = stored;
    g_tree_insert(properties->by_key, g_string_chunk_insert(properties->texts, key), stored);
}

const struct yarn_property *properties_take_even_blank(struct yarn_properties *properties, const char *key)
{
    struct stored_property *stored = g_tree_lookup(properties->by_key, key);
    if (!stored)
        return NULL;
    stored->is_taken = true;
    return &stored->property;
}

const struct yarn_property *properties_take(struct yarn_properties *properties, const char *key)
{
    const struct yarn_property *property = properties_take_even_blank(properties, key);
    return property && property->text[0] ? property : NULL;
}

GPtrArray *properties_keys(const struct yarn_properties *properties, const char *prefix)
{
    GPtrArray *keys = g_ptr_array_new();
    GTreeNode *node = g_tree_lower_bound(properties->by_key, prefix);
    for (; node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        g_ptr_array_add(keys, g_tree_node_key(node));
    return keys;
}

/* Java, which YARN reads these with, allows a suffix for the type. */
static bool parse_number(const char *text, double *number)
{
    *number = g_ascii_strtod(text, NULL);
    return g_regex_match_simple("^[-+]?([0-9]++\\.?[0-9]*+|\\.[0-9]+)(e[-+]?[0-9]+)?[fd]?$", text, G_REGEX_CASELESS,
                                0) &&
           isfinite(*number);
}

static double read_number(struct import_result *result, const struct yarn_property *property, double least, double most,
                          bool is_whole)
{
    double number;
    if (!parse_number(property->text, &number) || (is_whole && number != floor(number)))
        result_refuse(result, property, "expected a %snumber, but got \"%.64s\"", is_whole ? "whole " : "",
                      property->text);
    else if (number < least || number > most)
        result_refuse(result, property, "expected at %s %.15g, but got %.64s", number < least ? "least" : "most",
                      number < least ? least : most, property->text);
    else
        return number;
    return NAN;
}

double property_number(struct import_result *result, const struct yarn_property *property, double least, double most,
                       double otherwise)
{
    double number = property ? read_number(result, property, least, most, false) : NAN;
    return isnan(number) ? otherwise : number;
}

double property_whole(struct import_result *result, const struct yarn_property *property, double least, double most,
                      double otherwise)
{
    double number = property ? read_number(result, property, least, most, true) : NAN;
    return isnan(number) ? otherwise : number;
}

int property_word(struct import_result *result, const struct yarn_property *property, const char *const *words,
                  int otherwise)
{
    if (!property)
        return otherwise;
    for (int index = 0; words[index]; index++)
        if (g_ascii_strcasecmp(property->text, words[index]) == 0)
            return index;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    result_refuse(result, property, "expected one of %s, but got \"%.64s\"", list, property->text);
    return otherwise;
}

bool property_bool(struct import_result *result, const struct yarn_property *property, bool otherwise)
{
    return property_word(result, property, (const char *const[]){"false", "true", NULL}, otherwise);
}
