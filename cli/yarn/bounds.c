#include "cli/yarn/bounds.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

#define NUMBER "(?<number>[0-9]++\\.?[0-9]*+|\\.[0-9]+)"
#define NAMED "(?<name>[^\\s=,]+)\\s*=\\s*" NUMBER "\\s*"
#define SIZE_UNIT "[kmgtp]i?b?"

enum { CORES_MAX = 1000000 };

/* How one portion is written. Portions follow one another, with or without commas. */
static const char *const FAIR_FORMS[] = {
    NAMED "(?<unit>%|" SIZE_UNIT ")?(?=[\\s,]|$)",
    NUMBER "\\s*(?<unit>)(?<name>mb|vcores?)",
    NUMBER "\\s*(?<unit>%)\\s*(?<name>memory|cpu|vcores|$)",
    NUMBER "(?<unit>)(?<name>)$",
    NULL,
};
static const char *const VECTOR_FORMS[] = {NAMED "(?<unit>%|w|" SIZE_UNIT ")?(?=[\\s,]|$)", NULL};
static const char *const SHARE_FORMS[] = {NUMBER "\\s*(?<unit>%|w|)(?<name>)$", NULL};

static const struct synonym {
    const char *theirs, *ours;
} synonyms[] = {
    {"mb", "memory"}, {"memory", "memory"}, {"memory-mb", "memory"}, {"vcores", "cpu"},
    {"vcore", "cpu"}, {"cpu", "cpu"},       {"yarn.io/gpu", "gpu"},  {"yarn.io/fpga", "fpga"},
};

struct portions portions_of_all(double amount, enum portion_unit unit)
{
    return (struct portions){.of = {{"", amount, unit}}, .count = 1};
}

const struct portion *portions_find(const struct portions *portions, const char *resource)
{
    for (const struct portion *portion = portions->of; portion < portions->of + portions->count; portion++)
        if (!portion->resource[0] || g_str_equal(portion->resource, resource))
            return portion;
    return NULL;
}

static const char *our_name(const char *name)
{
    for (const struct synonym *synonym = synonyms; synonym < synonyms + G_N_ELEMENTS(synonyms); synonym++)
        if (g_ascii_strcasecmp(name, synonym->theirs) == 0)
            return synonym->ours;
    return name;
}

/* To YARN a unit without an i is a power of 1,000. */
static double bytes_in(const char *unit)
{
    static const char prefixes[] = "kmgtp";
    double power = (double)(strchr(prefixes, g_ascii_tolower(unit[0])) - prefixes + 1);
    return pow(g_ascii_tolower(unit[1]) == 'i' ? 1024 : 1000, power);
}

static bool is_size(const struct portion *portion)
{
    return g_str_equal(portion->resource, "memory") || g_str_equal(portion->resource, "disk");
}

static bool add_match(struct portions *portions, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "name"), *unit = g_match_info_fetch_named(match, "unit");
    g_autofree char *number = g_match_info_fetch_named(match, "number");
    const char *resource = our_name(name);
    bool may_be_named = resource[0] ? text_is_name(resource, TEXT_LABEL_MARKS) : portions->count == 0;
    if (!may_be_named || strlen(resource) > RESOURCE_NAME_MAX || portions->count == RESOURCE_KINDS_MAX ||
        portions_find(portions, resource))
        return false;
    struct portion *portion = &portions->of[portions->count++];
    g_strlcpy(portion->resource, resource, sizeof portion->resource);
    portion->amount = g_ascii_strtod(number, NULL);
    int mark = unit ? g_ascii_tolower(unit[0]) : '\0';
    portion->unit = mark == '%' ? PORTION_PERCENT : mark == 'w' ? PORTION_WEIGHT : PORTION_ABSOLUTE;
    if (mark && portion->unit == PORTION_ABSOLUTE)
        portion->amount *= bytes_in(unit) / (double)(is_size(portion) ? UNITS_MIB : 1);
    return isfinite(portion->amount) && (portion->unit != PORTION_PERCENT || portion->amount <= 100);
}

/* Returns the rest of the text, or NULL. */
static const char *add_next(struct portions *portions, const char *text, const char *const *forms)
{
    for (; *forms; forms++) {
        g_autoptr(GRegex) form = g_regex_new(*forms, G_REGEX_CASELESS | G_REGEX_ANCHORED, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int end;
        if (g_regex_match(form, text, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
            return add_match(portions, match) ? text + end : NULL;
    }
    return NULL;
}

/* None, unless all of the text is in those forms. */
static struct portions parse(const char *text, const char *const *forms)
{
    struct portions portions = {0};
    while (text && *(text += strspn(text, ", \t\n")))
        text = add_next(&portions, text, forms);
    return text ? portions : (struct portions){0};
}

struct portions portions_read_fair(struct outcome *outcome, const struct entry *entry)
{
    struct portions portions = parse(entry ? entry->text : NULL, FAIR_FORMS);
    struct portion *first = portions.of;
    if (entry && portions.count == 0) {
        outcome_refuse(
            outcome, entry,
            "expected resources such as \"4096 mb, 2 vcores\", or a percentage up to 100%%, but got \"%.64s\"",
            entry->text);
    } else if (entry && !first->resource[0] && first->unit == PORTION_ABSOLUTE) {
        g_strlcpy(first->resource, "memory", sizeof first->resource);
        outcome_warn(outcome, entry, "a bare number is read as MiB of memory, as the first releases of YARN did");
    }
    return portions;
}

struct portions portions_read_capacity(struct outcome *outcome, const struct entry *entry)
{
    if (!entry)
        return (struct portions){0};
    bool is_vector = entry->text[0] == '[' && g_str_has_suffix(entry->text, "]");
    g_autofree char *inner = is_vector ? g_strndup(entry->text + 1, strlen(entry->text) - 2) : NULL;
    struct portions portions = is_vector ? parse(inner, VECTOR_FORMS) : parse(entry->text, SHARE_FORMS);
    if (!is_vector && portions.count && portions.of[0].unit == PORTION_ABSOLUTE)
        portions = portions.of[0].amount <= 100 ? portions_of_all(portions.of[0].amount, PORTION_PERCENT)
                                                : (struct portions){0};
    if (portions.count == 0)
        outcome_refuse(outcome, entry,
                       "expected a percentage from 0 to 100, a weight such as 2w, or resources such as "
                       "[memory=10240,vcores=12], but got \"%.64s\"",
                       entry->text);
    return portions;
}

/* What is above 0 stays so, because a bound of 0 means something else. */
static int64_t in_thousandths(double amount)
{
    return MAX(llround(amount * 1000), amount > 0);
}

/* YARN's files say "no limit" with the largest integer, so an amount is cut at the most that Berth takes. */
static cJSON *portion_json(const struct portion *portion)
{
    char text[UNITS_TEXT_SIZE];
    if (portion->unit == PORTION_PERCENT) {
        units_format_thousandths(in_thousandths(portion->amount), text);
        g_strlcat(text, "%", sizeof text);
        return cJSON_CreateString(text);
    }
    if (is_size(portion))
        return cJSON_CreateNumber(fmin(round(portion->amount) * (double)UNITS_MIB, (double)UNITS_BYTES_MAX));
    if (g_str_equal(portion->resource, "cpu") || g_str_equal(portion->resource, "gpu"))
        return cJSON_CreateNumber((double)in_thousandths(fmin(portion->amount, CORES_MAX)) / 1000);
    return cJSON_CreateNumber(round(fmin(portion->amount, RESOURCE_AMOUNT_MAX)));
}

static void put_bound(cJSON *queue, const char *name, const struct portions *portions)
{
    for (const struct portion *portion = portions->of; portion < portions->of + portions->count; portion++) {
        if (portion->resource[0])
            cJSON_AddItemToObject(outcome_group(queue, name), portion->resource, portion_json(portion));
        else
            cJSON_AddItemToObject(queue, name, portion_json(portion));
    }
}

static bool exceeds(const struct portion *least, const struct portion *most)
{
    return least && most && least->unit == most->unit && least->amount > most->amount;
}

/* One percentage of everything cannot be lowered in a single resource, so it becomes one of each that matters. */
static void spell_out(struct portions *min, const struct portions *max)
{
    struct portion all = min->of[0];
    *min = (struct portions){.of = {{"cpu", all.amount, all.unit}, {"memory", all.amount, all.unit}}, .count = 2};
    for (size_t index = 0; index < max->count && min->count < RESOURCE_KINDS_MAX; index++) {
        g_strlcpy(all.resource, max->of[index].resource, sizeof all.resource);
        if (!portions_find(min, all.resource))
            min->of[min->count++] = all;
    }
}

void bounds_put(struct outcome *outcome, cJSON *queue, struct portions *min, const struct portions *max,
                const struct entry *origin)
{
    for (const struct portion *most = max->of; most < max->of + max->count; most++)
        if (most->resource[0] && exceeds(portions_find(min, ""), most))
            spell_out(min, max);
    for (struct portion *least = min->of; least < min->of + min->count; least++) {
        const struct portion *most = portions_find(max, least->resource);
        if (!exceeds(least, most))
            continue;
        if (least->amount - most->amount > 1e-9)
            outcome_warn(outcome, origin, "the minimum is above the maximum, and is lowered to it");
        least->amount = most->amount;
    }
    put_bound(queue, "min", min);
    put_bound(queue, "max", max);
}
