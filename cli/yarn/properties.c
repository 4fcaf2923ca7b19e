#include "cli/yarn/properties.h"

#include <math.h>
#include <string.h>

struct kept {
    struct entry entry;
    const struct kept *overridden_by;
    bool is_taken;
};

struct entries {
    GTree *by_key;
    GPtrArray *all; /* of struct kept */
    GStringChunk *texts;
};

/* The first whose pattern matches an entry's name explains why it is dropped. */
static const struct excuse {
    const char *pattern, *reason;
} excuses[] = {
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

struct entries *entries_create(void)
{
    struct entries *entries = g_new(struct entries, 1);
    *entries =
        (struct entries){g_tree_new(compare_keys), g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(64)};
    return entries;
}

static void drop(struct outcome *outcome, const struct kept *kept)
{
    const struct kept *next = kept->overridden_by;
    if (next && next->is_taken) {
        if (!g_str_equal(next->entry.raw_text, kept->entry.raw_text))
            outcome_drop(outcome, &kept->entry, "line %d sets it again", next->entry.line);
        return;
    }
    const struct excuse *excuse = excuses;
    while (!g_pattern_match_simple(excuse->pattern, kept->entry.name))
        excuse++;
    outcome_drop(outcome, &kept->entry, "%s", excuse->reason);
}

void entries_finish(struct entries *entries, struct outcome *outcome, bool blank_is_unset)
{
    /* Backwards, so that an entry is known to have been taken before the one that it overrides is judged. */
    for (guint index = entries->all->len; index-- > 0;) {
        struct kept *kept = entries->all->pdata[index];
        if (!kept->is_taken && (kept->entry.text[0] || !blank_is_unset))
            drop(outcome, kept);
        kept->is_taken |= kept->overridden_by && kept->overridden_by->is_taken;
    }
    g_tree_unref(entries->by_key);
    g_ptr_array_unref(entries->all);
    g_string_chunk_free(entries->texts);
    g_free(entries);
}

void entries_add(struct entries *entries, const char *key, struct entry entry)
{
    struct kept *kept = g_new0(struct kept, 1);
    kept->entry = entry;
    kept->entry.name = g_string_chunk_insert(entries->texts, entry.name);
    kept->entry.raw_text = g_string_chunk_insert(entries->texts, entry.raw_text);
    kept->entry.text = g_strstrip(g_string_chunk_insert(entries->texts, entry.raw_text));
    g_ptr_array_add(entries->all, kept);
    if (!key)
        return;
    struct kept *earlier = g_tree_lookup(entries->by_key, key);
    if (earlier)
        earlier->overridden_by = kept;
    g_tree_insert(entries->by_key, g_string_chunk_insert(entries->texts, key), kept);
}

const struct entry *entries_take_even_blank(struct entries *entries, const char *key)
{
    struct kept *kept = g_tree_lookup(entries->by_key, key);
    if (!kept)
        return NULL;
    kept->is_taken = true;
    return &kept->entry;
}

const struct entry *entries_take(struct entries *entries, const char *key)
{
    const struct entry *entry = entries_take_even_blank(entries, key);
    return entry && entry->text[0] ? entry : NULL;
}

GPtrArray *entries_keys(const struct entries *entries, const char *prefix)
{
    GPtrArray *keys = g_ptr_array_new();
    GTreeNode *node = g_tree_lower_bound(entries->by_key, prefix);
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

static double read_number(struct outcome *outcome, const struct entry *entry, double least, double most, bool is_whole)
{
    double number;
    if (!parse_number(entry->text, &number) || (is_whole && number != floor(number)))
        outcome_refuse(outcome, entry, "expected a %snumber, but got \"%.64s\"", is_whole ? "whole " : "", entry->text);
    else if (number < least || number > most)
        outcome_refuse(outcome, entry, "expected at %s %.15g, but got %.64s", number < least ? "least" : "most",
                       number < least ? least : most, entry->text);
    else
        return number;
    return NAN;
}

double entry_number(struct outcome *outcome, const struct entry *entry, double least, double most, double otherwise)
{
    double number = entry ? read_number(outcome, entry, least, most, false) : NAN;
    return isnan(number) ? otherwise : number;
}

double entry_whole(struct outcome *outcome, const struct entry *entry, double least, double most, double otherwise)
{
    double number = entry ? read_number(outcome, entry, least, most, true) : NAN;
    return isnan(number) ? otherwise : number;
}

int entry_word(struct outcome *outcome, const struct entry *entry, const char *const *words, int otherwise)
{
    if (!entry)
        return otherwise;
    for (int index = 0; words[index]; index++)
        if (g_ascii_strcasecmp(entry->text, words[index]) == 0)
            return index;
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    outcome_refuse(outcome, entry, "expected one of %s, but got \"%.64s\"", list, entry->text);
    return otherwise;
}

bool entry_bool(struct outcome *outcome, const struct entry *entry, bool otherwise)
{
    return entry_word(outcome, entry, (const char *const[]){"false", "true", NULL}, otherwise);
}
