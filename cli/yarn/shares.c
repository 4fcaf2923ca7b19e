#include "cli/yarn/shares.h"

#include <math.h>

#include "service/model/queue/queue.h"

/* Where every resource is meant, memory stands for them, as it does by default in YARN. */
static const struct portion *portion_of(const GArray *siblings, guint index, const char *resource)
{
    const struct portions *capacity = &g_array_index(siblings, struct sibling, index).capacity;
    return portions_find(capacity, resource[0] ? resource : "memory");
}

/* By unit. */
static void add_up(const GArray *siblings, const char *resource, double totals[3])
{
    for (guint index = 0; index < siblings->len; index++) {
        const struct portion *portion = portion_of(siblings, index, resource);
        if (portion)
            totals[portion->unit] += portion->amount;
    }
}

/* Weights share what amounts and percentages leave. What an amount leaves of a percentage cannot be known here. */
static double part_by_weight(double weight, const struct portion *whole, const char *resource, const GArray *siblings)
{
    double totals[3] = {0};
    add_up(siblings, resource, totals);
    double left = whole->amount * (1 - totals[PORTION_PERCENT] / 100);
    if (whole->unit == PORTION_ABSOLUTE)
        left -= totals[PORTION_ABSOLUTE];
    return weight > 0 ? fmax(left, 0) * (weight / totals[PORTION_WEIGHT]) : 0;
}

struct portions shares_resolve(const struct portions *capacity, const struct portions *parent, const GArray *siblings)
{
    const struct portions *named = portions_find(capacity, "") ? parent : capacity;
    struct portions resolved = {0};
    for (size_t index = 0; index < named->count; index++) {
        struct portion portion = named->of[index];
        const struct portion *own = portions_find(capacity, portion.resource);
        const struct portion *whole = portions_find(parent, portion.resource);
        if (own->unit != PORTION_ABSOLUTE) {
            if (!whole)
                continue;
            portion.amount = own->unit == PORTION_PERCENT
                                 ? whole->amount * own->amount / 100
                                 : part_by_weight(own->amount, whole, portion.resource, siblings);
            portion.unit = whole->unit;
        }
        resolved.of[resolved.count++] = portion;
    }
    return resolved;
}

void shares_put_weights(struct outcome *outcome, const GArray *siblings, const struct entry *list)
{
    double totals[3] = {0};
    add_up(siblings, "", totals);
    if (totals[PORTION_ABSOLUTE] > 0 && totals[PORTION_PERCENT] + totals[PORTION_WEIGHT] > 0) {
        outcome_drop(outcome, list,
                     "amounts cannot be weighed against shares of an unknown whole: these queues get equal weights, "
                     "and their shares are of all of the parent");
        return;
    }
    for (guint index = 0; index < siblings->len; index++) {
        const struct sibling *sibling = &g_array_index(siblings, struct sibling, index);
        const struct portion *portion = portion_of(siblings, index, "");
        double weight = (portion ? portion : sibling->capacity.of)->amount;
        if (portion && portion->unit == PORTION_WEIGHT && totals[PORTION_PERCENT] > 0)
            weight = part_by_weight(weight, &(struct portion){"", 100, PORTION_PERCENT}, "", siblings);
        cJSON_AddNumberToObject(sibling->queue, "weight", fmin(weight, QUEUE_RATIO_MAX));
    }
}

double shares_total_percent(const GArray *siblings)
{
    double total = 0;
    for (guint index = 0; index < siblings->len; index++) {
        const struct portion *all = portions_find(&g_array_index(siblings, struct sibling, index).capacity, "");
        if (!all || all->unit != PORTION_PERCENT)
            return -1;
        total += all->amount;
    }
    return total;
}
