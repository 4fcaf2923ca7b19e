#include "cli/yarn/shares.h"

#include <math.h>

#include "service/model/queue/queue.h"

/* Where every resource is meant, memory stands for them, as it does by default in YARN. */
static const struct yarn_quantity *quantity_of(const GArray *siblings, guint index, const char *resource)
{
    const struct yarn_quantities *capacity = &g_array_index(siblings, struct sibling, index).capacity;
    return quantities_find(capacity, resource[0] ? resource : "memory");
}

/* By unit. */
static void add_up(const GArray *siblings, const char *resource, double totals[3])
{
    for (guint index = 0; index < siblings->len; index++) {
        const struct yarn_quantity *quantity = quantity_of(siblings, index, resource);
        if (quantity)
            totals[quantity->unit] += quantity->amount;
    }
}

/* Weights share what amounts and percentages leave. What an amount leaves of a percentage cannot be known here. */
static double part_by_weight(double weight, const struct yarn_quantity *whole, const char *resource,
                             const GArray *siblings)
{
    double totals[3] = {0};
    add_up(siblings, resource, totals);
    double left = whole->amount * (1 - totals[QUANTITY_PERCENT] / 100);
    if (whole->unit == QUANTITY_ABSOLUTE)
        left -= totals[QUANTITY_ABSOLUTE];
    return weight > 0 ? fmax(left, 0) * (weight / totals[QUANTITY_WEIGHT]) : 0;
}

struct yarn_quantities shares_resolve(const struct yarn_quantities *capacity, const struct yarn_quantities *parent,
                                      const GArray *siblings)
{
    const struct yarn_quantities *named = quantities_find(capacity, "") ? parent : capacity;
    struct yarn_quantities resolved = {0};
    for (size_t index = 0; index < named->count; index++) {
        struct yarn_quantity quantity = named->of[index];
        const struct yarn_quantity *own = quantities_find(capacity, quantity.resource);
        const struct yarn_quantity *whole = quantities_find(parent, quantity.resource);
        if (own->unit != QUANTITY_ABSOLUTE) {
            if (!whole)
                continue;
            quantity.amount = own->unit == QUANTITY_PERCENT
                                  ? whole->amount * own->amount / 100
                                  : part_by_weight(own->amount, whole, quantity.resource, siblings);
            quantity.unit = whole->unit;
        }
        resolved.of[resolved.count++] = quantity;
    }
    return resolved;
}

void shares_put_weights(struct import_result *result, const GArray *siblings, const struct yarn_property *list)
{
    double totals[3] = {0};
    add_up(siblings, "", totals);
    if (totals[QUANTITY_ABSOLUTE] > 0 && totals[QUANTITY_PERCENT] + totals[QUANTITY_WEIGHT] > 0) {
        result_drop(result, list,
                    "amounts cannot be weighed against shares of an unknown whole: these queues get equal weights, "
                    "and their shares are of all of the parent");
        return;
    }
    for (guint index = 0; index < siblings->len; index++) {
        const struct sibling *sibling = &g_array_index(siblings, struct sibling, index);
        const struct yarn_quantity *quantity = quantity_of(siblings, index, "");
        double weight = (quantity ? quantity : sibling->capacity.of)->amount;
        if (quantity && quantity->unit == QUANTITY_WEIGHT && totals[QUANTITY_PERCENT] > 0)
            weight = part_by_weight(weight, &(struct yarn_quantity){"", 100, QUANTITY_PERCENT}, "", siblings);
        cJSON_AddNumberToObject(sibling->queue, "weight", fmin(weight, QUEUE_RATIO_MAX));
    }
}

double shares_total_percent(const GArray *siblings)
{
    double total = 0;
    for (guint index = 0; index < siblings->len; index++) {
        const struct yarn_quantity *all = quantities_find(&g_array_index(siblings, struct sibling, index).capacity, "");
        if (!all || all->unit != QUANTITY_PERCENT)
            return -1;
        total += all->amount;
    }
    return total;
}
