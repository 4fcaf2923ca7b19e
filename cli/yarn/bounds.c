#include "cli/yarn/bounds.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

#define NUMBER "(?<number>[0-9]++\\.?[0-9]*+|\\.[0-9]+)"
#define NAMED "(?<name>[^\\s=,]+)\\s*=\\s*" NUMBER "\\s*"
#define SIZE_UNIT "[kmgtp]i?b?"

enum { CORES_MAX = 1000000 };

/* How one quantity is written. Quantities follow one another, with or without commas. */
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

struct yarn_quantities quantities_of_all(double amount, enum quantity_unit unit)
{
    return (struct yarn_quantities){.of = {{"", amount, unit}}, .count = 1};
}

const struct yarn_quantity *quantities_find(const struct yarn_quantities *quantities, const char *resource)
{
    for (const struct yarn_quantity *quantity = quantities->of; quantity < quantities->of + quantities->count;
         quantity++)
        if (!quantity->resource[0] || g_str_equal(quantity->resource, resource))
            return quantity;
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

static bool is_size(const struct yarn_quantity *quantity)
{
    return g_str_equal(quantity->resource, "memory") || g_str_equal(quantity->resource, "disk");
}

static bool add_match(struct yarn_quantities *quantities, const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "name"), *unit = g_match_info_fetch_named(match, "unit");
    g_autofree char *number = g_match_info_fetch_named(match, "number");
    const char *resource = our_name(name);
    bool may_be_named = resource[0] ? text_is_name(resource, TEXT_LABEL_MARKS) : quantities->count == 0;
    if (!may_be_named || strlen(resource) > RESOURCE_NAME_MAX || quantities->count == RESOURCE_KINDS_MAX ||
        quantities_find(quantities, resource))
        return false;
    struct yarn_quantity *quantity = &quantities->of[quantities->count++];
    g_strlcpy(quantity->resource, resource, sizeof quantity->resource);
    quantity->amount = g_ascii_strtod(number, NULL);
    int mark = unit ? g_ascii_tolower(unit[0]) : '\0';
    quantity->unit = mark == '%' ? QUANTITY_PERCENT : mark == 'w' ? QUANTITY_WEIGHT : QUANTITY_ABSOLUTE;
    if (mark && quantity->unit == QUANTITY_ABSOLUTE)
        quantity->amount *= bytes_in(unit) / (double)(is_size(quantity) ? UNITS_MIB : 1);
    return isfinite(quantity->amount) && (quantity->unit != QUANTITY_PERCENT || quantity->amount <= 100);
}

/* Returns the rest of the text, or NULL. */
static const char *add_next(struct yarn_quantities *quantities, const char *text, const char *const *forms)
{
    for (; *forms; forms++) {
        g_autoptr(GRegex) form = g_regex_new(*forms, G_REGEX_CASELESS | G_REGEX_ANCHORED, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int end;
        if (g_regex_match(form, text, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
            return add_match(quantities, match) ? text + end : NULL;
    }
    return NULL;
}

/* None, unless all of the text is in those forms. */
static struct yarn_quantities parse(const char *text, const char *const *forms)
{
    struct yarn_quantities quantities = {0};
    while (text && *(text += strspn(text, ", \t\n")))
        text = add_next(&quantities, text, forms);
    return text ? quantities : (struct yarn_quantities){0};
}

struct yarn_quantities quantities_read_fair(struct import_result *result, const struct yarn_property *property)
{
    struct yarn_quantities quantities = parse(property ? property->text : NULL, FAIR_FORMS);
    struct yarn_quantity *first = quantities.of;
    if (property && quantities.count == 0) {
        result_refuse(
            result, property,
            "expected resources such as \"4096 mb, 2 vcores\", or a percentage up to 100%%, but got \"%.64s\"",
            property->text);
    } else if (property && !first->resource[0] && first->unit == QUANTITY_ABSOLUTE) {
        g_strlcpy(first->resource, "memory", sizeof first->resource);
        result_warn(result, property, "a bare number is read as MiB of memory, as the first releases of YARN did");
    }
    return quantities;
}

struct yarn_quantities quantities_read_capacity(struct import_result *result, const struct yarn_property *property)
{
    if (!property)
        return (struct yarn_quantities){0};
    bool is_vector = property->text[0] == '[' && g_str_has_suffix(property->text, "]");
    g_autofree char *inner = is_vector ? g_strndup(property->text + 1, strlen(property->text) - 2) : NULL;
    struct yarn_quantities quantities = is_vector ? parse(inner, VECTOR_FORMS) : parse(property->text, SHARE_FORMS);
    if (!is_vector && quantities.count && quantities.of[0].unit == QUANTITY_ABSOLUTE)
        quantities = quantities.of[0].amount <= 100 ? quantities_of_all(quantities.of[0].amount, QUANTITY_PERCENT)
                                                    : (struct yarn_quantities){0};
    if (quantities.count == 0)
        result_refuse(result, property,
                      "expected a percentage from 0 to 100, a weight such as 2w, or resources such as "
                      "[memory=10240,vcores=12], but got \"%.64s\"",
                      property->text);
    return quantities;
}

/* What is above 0 stays so, because a bound of 0 means something else. */
static int64_t in_thousandths(double amount)
{
    return MAX(llround(amount * 1000), amount > 0);
}

/* YARN's files say "no limit" with the largest integer, so an amount is cut at the most that Berth takes. */
static cJSON *quantity_json(const struct yarn_quantity *quantity)
{
    char text[UNITS_TEXT_SIZE];
    if (quantity->unit == QUANTITY_PERCENT) {
        units_format_thousandths(in_thousandths(quantity->amount), text);
        g_strlcat(text, "%", sizeof text);
        return cJSON_CreateString(text);
    }
    if (is_size(quantity))
        return cJSON_CreateNumber(fmin(round(quantity->amount) * (double)UNITS_MIB, (double)UNITS_BYTES_MAX));
    if (g_str_equal(quantity->resource, "cpu") || g_str_equal(quantity->resource, "gpu"))
        return cJSON_CreateNumber((double)in_thousandths(fmin(quantity->amount, CORES_MAX)) / 1000);
    return cJSON_CreateNumber(round(fmin(quantity->amount, RESOURCE_AMOUNT_MAX)));
}

static void put_bound(cJSON *queue, const char *name, const struct yarn_quantities *quantities)
{
    for (const struct yarn_quantity *quantity = quantities->of; quantity < quantities->of + quantities->count;
         quantity++) {
        if (quantity->resource[0])
            cJSON_AddItemToObject(result_group(queue, name), quantity->resource, quantity_json(quantity));
        else
            cJSON_AddItemToObject(queue, name, quantity_json(quantity));
    }
}

static bool exceeds(const struct yarn_quantity *least, const struct yarn_quantity *most)
{
    return least && most && least->unit == most->unit && least->amount > most->amount;
}

/* One percentage of everything cannot be lowered in a single resource, so it becomes one of each that matters. */
static void spell_out(struct yarn_quantities *min, const struct yarn_quantities *max)
{
    struct yarn_quantity all = min->of[0];
    *min =
        (struct yarn_quantities){.of = {{"cpu", all.amount, all.unit}, {"memory", all.amount, all.unit}}, .count = 2};
    for (size_t index = 0; index < max->count && min->count < RESOURCE_KINDS_MAX; index++) {
        g_strlcpy(all.resource, max->of[index].resource, sizeof all.resource);
        if (!quantities_find(min, all.resource))
            min->of[min->count++] = all;
    }
}

void bounds_put(struct import_result *result, cJSON *queue, struct yarn_quantities *min,
                const struct yarn_quantities *max, const struct yarn_property *origin)
{
    for (const struct yarn_quantity *most = max->of; most < max->of + max->count; most++)
        if (most->resource[0] && exceeds(quantities_find(min, ""), most))
            spell_out(min, max);
    for (struct yarn_quantity *least = min->of; least < min->of + min->count; least++) {
        const struct yarn_quantity *most = quantities_find(max, least->resource);
        if (!exceeds(least, most))
            continue;
        if (least->amount - most->amount > 1e-9)
            result_warn(result, origin, "the minimum is above the maximum, and is lowered to it");
        least->amount = most->amount;
    }
    put_bound(queue, "min", min);
    put_bound(queue, "max", max);
}
