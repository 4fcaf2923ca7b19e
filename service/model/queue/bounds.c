#include "service/model/queue/bounds.h"

#include <string.h>

static struct bound resolve(const struct bound_setting *setting, const struct resources *capacity)
{
    struct bound bound = {.named = setting->named};
    BITS_EACH(kind, setting->named) {
        wide_amount amount = setting->amounts.amount[kind];
        if (setting->percent & RESOURCE_BIT(kind))
            amount = amount * capacity->amount[kind] / PERCENT_WHOLE;
        bound.amounts.amount[kind] = (int64_t)amount;
    }
    return bound;
}

static void resolve_subtree(struct queue *queue, const struct resources *capacity)
{
    queue->max = resolve(&queue->settings.max, capacity);
    queue->user_max = resolve(&queue->settings.user_limit.max, capacity);
    queue->min = resolve(&queue->settings.min, capacity);
    queue->min.named = queue_min_named(queue);

    struct resources below = {0};
    LIST_EACH(struct queue, child, &queue->children, sibling) {
        resolve_subtree(child, capacity);
        queue->min.named |= child->min.named;
        BITS_EACH(kind, child->min.named)
            below.amount[kind] = MIN(below.amount[kind] + child->min.amounts.amount[kind], BOUND_AMOUNT_MAX);
    }
    BITS_EACH(kind, queue->min.named)
        queue->min.amounts.amount[kind] = MAX(queue->min.amounts.amount[kind], below.amount[kind]);
}

void queue_bounds_refresh(struct model *model)
{
    if (!model->bounds_stale && memcmp(&model->bounds_capacity, &model->capacity, sizeof model->capacity) == 0)
        return;
    resolve_subtree(model->root, &model->capacity);
    model->bounds_capacity = model->capacity;
    model->bounds_stale = false;
    model->bounds_version++;
}

resource_set queue_min_named(const struct queue *queue)
{
    return queue->settings.min.named & resources_present(&queue->settings.min.amounts);
}

bool queue_min_suits(resource_set named, resource_set asked)
{
    return (named & asked) && !(asked & RESOURCES_SCARCE & ~named);
}
