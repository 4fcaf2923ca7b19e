/* What a queue's settings come to: checks, inheritance and percentages. */
#include <string.h>

#include "service/model/transitions.h"

const char *queue_settings_leaf_only(const struct queue_settings *settings)
{
    if (settings->policy == POLICY_FIFO)
        return "policy";
    if (settings->share_between != SHARE_BETWEEN_USERS)
        return "share_between";
    return settings->user_limit.present ? "user_limit" : NULL;
}

bool queue_settings_check(const struct queue_settings *settings, const struct resource_kinds *kinds, bool is_leaf,
                          struct error *error)
{
    const char *leaf_only = queue_settings_leaf_only(settings);
    if (leaf_only && !is_leaf)
        return error_invalid(error, leaf_only, "this %s is for a queue without children; set it on a leaf", leaf_only);

    const struct bound_setting *min = &settings->min, *max = &settings->max;
    BITS_EACH(kind, min->named & max->named & ~(min->percent ^ max->percent)) {
        if (min->amounts.amount[kind] > max->amounts.amount[kind]) {
            error_invalid(error, kinds->name[kind], "the min of %s is above its max; lower the one or raise the other",
                          kinds->name[kind]);
            return error_within(error, "min");
        }
    }
    return true;
}

void queue_inherit(struct queue *queue)
{
    static char *everyone[] = {"*", NULL};
    queue->inherited = queue->settings.inheritable;
    fields_inherit(&QUEUE_FIELDS, QUEUE_INHERITABLE, &queue->inherited,
                   queue->parent ? &queue->parent->inherited : NULL);
    if (!queue->inherited.submitters)
        queue->inherited.submitters = everyone;
    LIST_EACH(struct queue, child, &queue->children, sibling)
        queue_inherit(child);
}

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
