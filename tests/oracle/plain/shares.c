/* Fair shares, by bisection on the R of min(max(weight * R, min), max, demand). */
#include "oracle/plain/rules.h"

struct sibling {
    double weight, least, most;
};

static struct sibling describe(const struct census *census, const struct queue *queue, unsigned kind)
{
    int64_t most = plain_used(census, queue).amount[kind];
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (scope_holds((struct scope){queue}, job))
            most += job->job->request->resources.amount[kind] * job->ready;
    struct bound max = plain_resolve(census, &queue->settings.max);
    if (max.named & RESOURCE_BIT(kind))
        most = MIN(most, max.amounts.amount[kind]);
    int64_t least = MIN(plain_min(census, queue).amounts.amount[kind], most);
    return (struct sibling){queue->settings.weight, (double)least, (double)most};
}

static double share_at(const struct sibling *sibling, double ratio)
{
    return MIN(MAX(sibling->weight * ratio, sibling->least), sibling->most);
}

static double sum_at(const GArray *siblings, double ratio)
{
    double sum = 0;
    for (guint index = 0; index < siblings->len; index++)
        sum += share_at(&g_array_index(siblings, struct sibling, index), ratio);
    return sum;
}

double plain_fair_share(const struct census *census, const struct queue *queue, unsigned kind)
{
    if (!queue->parent) {
        struct bound max = plain_resolve(census, &queue->settings.max);
        int64_t total = census->capacity.amount[kind];
        return (double)(max.named & RESOURCE_BIT(kind) ? MIN(total, max.amounts.amount[kind]) : total);
    }
    double whole = plain_fair_share(census, queue->parent, kind);
    struct sibling own = describe(census, queue, kind);
    g_autoptr(GArray) siblings = g_array_new(FALSE, FALSE, sizeof own);
    LIST_EACH(struct queue, child, &queue->parent->children, sibling) {
        struct sibling sibling = describe(census, child, kind);
        g_array_append_val(siblings, sibling);
    }
    if (sum_at(siblings, 0) > whole)
        return own.least * whole / sum_at(siblings, 0);
    double low = 0, high = 1e12;
    while (high - low > 1e-3) {
        double middle = (low + high) / 2;
        *(sum_at(siblings, middle) <= whole ? &low : &high) = middle;
    }
    return share_at(&own, low);
}
