#include "service/scheduler/order/fair_share.h"

#include <math.h>

#include "service/scheduler/order/tree.h"

/* At level R a child takes weight * R, held between `least` and `most`. */
struct share_claimant {
    struct order_group *group;
    double weight, least, most;
};

static double taken_at(const struct share_claimant *claimant, double level)
{
    return CLAMP(claimant->weight > 0 ? claimant->weight * level : 0, claimant->least, claimant->most);
}

static double total_at(const GArray *claimants, double level)
{
    double total = 0;
    for (guint at = 0; at < claimants->len; at++)
        total += taken_at(&g_array_index(claimants, struct share_claimant, at), level);
    return total;
}

static gint compare_levels(gconstpointer one, gconstpointer other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

/* The total is linear between the levels at which some child leaves its least or reaches its most, so a search among
 * those and one interpolation give the level exactly. */
static double find_level(const GArray *claimants, double amount)
{
    g_autoptr(GArray) corners = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(corners, 1);
    for (guint at = 0; at < claimants->len; at++) {
        const struct share_claimant *claimant = &g_array_index(claimants, struct share_claimant, at);
        if (claimant->weight > 0)
            g_array_append_vals(corners,
                                (double[]){claimant->least / claimant->weight, claimant->most / claimant->weight}, 2);
    }
    g_array_sort(corners, compare_levels);
    const double *levels = (const double *)(void *)corners->data;
    guint low = 0, high = corners->len - 1;
    if (total_at(claimants, levels[high]) <= amount)
        return INFINITY;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        if (total_at(claimants, levels[middle]) <= amount)
            low = middle;
        else
            high = middle;
    }
    double below = total_at(claimants, levels[low]), above = total_at(claimants, levels[high]);
    return levels[low] + (levels[high] - levels[low]) * ((amount - below) / (above - below));
}

static void divide(const struct queue *parent, unsigned kind, GArray *claimants)
{
    double amount = (double)parent->order_group->fair_share.amount[kind];
    g_array_set_size(claimants, 0);
    LIST_EACH(struct queue, child, &parent->children, sibling) {
        double most = (double)queue_demand(child, kind);
        if (child->max.named & RESOURCE_BIT(kind))
            most = MIN(most, (double)child->max.amounts.amount[kind]);
        struct share_claimant claimant = {child->order_group, child->settings.weight,
                                          MIN((double)child->min.amounts.amount[kind], most), most};
        if (most > 0)
            g_array_append_val(claimants, claimant);
    }
    double minimums = total_at(claimants, 0);
    double level = minimums >= amount ? 0 : find_level(claimants, amount);
    double scale = minimums > amount ? amount / minimums : 1;
    for (guint at = 0; at < claimants->len; at++) {
        const struct share_claimant *claimant = &g_array_index(claimants, struct share_claimant, at);
        claimant->group->fair_share.amount[kind] = (int64_t)MIN(taken_at(claimant, level) * scale + 1e-3, amount);
    }
}

static void divide_below(struct cluster *cluster, const struct queue *parent, GArray *claimants)
{
    if (list_is_empty(&parent->children))
        return;
    LIST_EACH(struct queue, child, &parent->children, sibling)
        child->order_group->fair_share = (struct resources){0};
    BITS_EACH(kind, resources_present(&parent->order_group->fair_share)) {
        divide(parent, kind, claimants);
        cluster->work += 20 * (uint64_t)claimants->len;
    }
    LIST_EACH(struct queue, child, &parent->children, sibling)
        divide_below(cluster, child, claimants);
}

void fair_share_refresh(struct cluster *cluster)
{
    if (!cluster->shares_stale)
        return;
    const struct queue *root = cluster->model->root;
    root->order_group->fair_share = cluster->model->capacity;
    BITS_EACH(kind, root->max.named)
        root->order_group->fair_share.amount[kind] =
            MIN(root->order_group->fair_share.amount[kind], root->max.amounts.amount[kind]);
    g_autoptr(GArray) claimants = g_array_new(FALSE, FALSE, sizeof(struct share_claimant));
    divide_below(cluster, root, claimants);
    cluster->shares_stale = false;
}
