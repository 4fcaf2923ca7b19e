#include "service/scheduler/order/fair_share.h"

#include <math.h>

#include "service/scheduler/state.h"

/* At level R a child takes weight * R, held between `least` and `most`. */
struct taker {
    struct branch *branch;
    double weight, least, most;
};

static double taken_at(const struct taker *taker, double level)
{
    return CLAMP(taker->weight > 0 ? taker->weight * level : 0, taker->least, taker->most);
}

static double total_at(const GArray *takers, double level)
{
    double total = 0;
    for (guint at = 0; at < takers->len; at++)
        total += taken_at(&g_array_index(takers, struct taker, at), level);
    return total;
}

static gint compare_levels(gconstpointer one, gconstpointer other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

/* The total is linear between the levels at which some child leaves its least or reaches its most, so a search among
 * those and one interpolation give the level exactly. */
static double find_level(const GArray *takers, double amount)
{
    g_autoptr(GArray) corners = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(corners, 1);
    for (guint at = 0; at < takers->len; at++) {
        const struct taker *taker = &g_array_index(takers, struct taker, at);
        if (taker->weight > 0)
            g_array_append_vals(corners, (double[]){taker->least / taker->weight, taker->most / taker->weight}, 2);
    }
    g_array_sort(corners, compare_levels);
    const double *levels = (const double *)(void *)corners->data;
    guint low = 0, high = corners->len - 1;
    if (total_at(takers, levels[high]) <= amount)
        return INFINITY;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        if (total_at(takers, levels[middle]) <= amount)
            low = middle;
        else
            high = middle;
    }
    double below = total_at(takers, levels[low]), above = total_at(takers, levels[high]);
    return levels[low] + (levels[high] - levels[low]) * ((amount - below) / (above - below));
}

static void divide(const struct queue *parent, unsigned kind, GArray *takers)
{
    double amount = (double)parent->branch->fair_share.amount[kind];
    g_array_set_size(takers, 0);
    LIST_EACH(struct queue, child, &parent->children, sibling) {
        double most = (double)queue_demand(child, kind);
        if (child->max.named & RESOURCE_BIT(kind))
            most = MIN(most, (double)child->max.amounts.amount[kind]);
        struct taker taker = {child->branch, child->settings.weight, MIN((double)child->min.amounts.amount[kind], most),
                              most};
        if (most > 0)
            g_array_append_val(takers, taker);
    }
    double minimums = total_at(takers, 0);
    double level = minimums >= amount ? 0 : find_level(takers, amount);
    double scale = minimums > amount ? amount / minimums : 1;
    for (guint at = 0; at < takers->len; at++) {
        const struct taker *taker = &g_array_index(takers, struct taker, at);
        taker->branch->fair_share.amount[kind] = (int64_t)MIN(taken_at(taker, level) * scale + 1e-3, amount);
    }
}

static void divide_below(struct scheduler *scheduler, const struct queue *parent, GArray *takers)
{
    if (list_is_empty(&parent->children))
        return;
    LIST_EACH(struct queue, child, &parent->children, sibling)
        child->branch->fair_share = (struct resources){0};
    BITS_EACH(kind, resources_present(&parent->branch->fair_share)) {
        divide(parent, kind, takers);
        scheduler->work += 20 * (uint64_t)takers->len;
    }
    LIST_EACH(struct queue, child, &parent->children, sibling)
        divide_below(scheduler, child, takers);
}

void fair_share_refresh(struct scheduler *scheduler)
{
    if (!scheduler->shares_stale)
        return;
    const struct queue *root = scheduler->model->root;
    root->branch->fair_share = scheduler->model->capacity;
    BITS_EACH(kind, root->max.named)
        root->branch->fair_share.amount[kind] =
            MIN(root->branch->fair_share.amount[kind], root->max.amounts.amount[kind]);
    g_autoptr(GArray) takers = g_array_new(FALSE, FALSE, sizeof(struct taker));
    divide_below(scheduler, root, takers);
    scheduler->shares_stale = false;
}

struct resources scheduler_fair_share(struct scheduler *scheduler, const struct queue *queue)
{
    scheduler_prepare(scheduler);
    fair_share_refresh(scheduler);
    return queue->branch ? queue->branch->fair_share : (struct resources){0};
}
