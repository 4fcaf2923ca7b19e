/* What a queue's settings come to: defaults, inheritance and percentages. */
#include <string.h>

#include "service/model/transitions.h"

const char *const QUEUE_POLICY_NAMES[] = {"drf", "fair", "fifo", NULL};
const char *const SHARE_BETWEEN_NAMES[] = {"users", "jobs", NULL};

static char *everyone[] = {"*", NULL};

static const struct inheritable ABOVE_ROOT = {
    .preempt_after_ms = NEVER,
    .hold_ms = 300000,
    .max_grace_ms = 300000,
    .reserve_after_ms = 60000,
    .default_time_limit_ms = NEVER,
    .max_time_limit_ms = NEVER,
    .max_priority = NEVER,
    .submitters = everyone,
};

struct queue_settings queue_settings_default(void)
{
    return (struct queue_settings){
        .weight = 1,
        .max_running_jobs = NEVER,
        .user_limit = {.min_percent = 100, .factor = -1, .max_running_jobs = NEVER},
        .inheritable = {.preempt_after_ms = UNSET,
                        .hold_ms = UNSET,
                        .max_grace_ms = UNSET,
                        .share_threshold = -1,
                        .is_protected = UNSET,
                        .reserve_after_ms = UNSET,
                        .default_time_limit_ms = UNSET,
                        .max_time_limit_ms = UNSET,
                        .max_priority = UNSET},
    };
}

struct queue_settings queue_settings_copy(const struct queue_settings *settings)
{
    struct queue_settings copy = *settings;
    copy.inheritable.submitters = g_strdupv(settings->inheritable.submitters);
    struct user_limit *limit = &copy.user_limit;
    limit->weights = g_memdup2(limit->weights, limit->weight_count * sizeof *limit->weights);
    for (size_t index = 0; index < limit->weight_count; index++)
        limit->weights[index].user = g_strdup(limit->weights[index].user);
    return copy;
}

void queue_settings_release(struct queue_settings *settings)
{
    while (settings->user_limit.weight_count > 0)
        g_free(settings->user_limit.weights[--settings->user_limit.weight_count].user);
    g_clear_pointer(&settings->user_limit.weights, g_free);
    g_clear_pointer(&settings->inheritable.submitters, g_strfreev);
}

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

static int64_t own_or(int64_t own, int64_t above)
{
    return own == UNSET ? above : own;
}

void queue_inherit(struct queue *queue)
{
    const struct inheritable *own = &queue->settings.inheritable;
    const struct inheritable *above = queue->parent ? &queue->parent->inherited : &ABOVE_ROOT;
    queue->inherited = (struct inheritable){
        .preempt_after_ms = own_or(own->preempt_after_ms, above->preempt_after_ms),
        .hold_ms = own_or(own->hold_ms, above->hold_ms),
        .max_grace_ms = own_or(own->max_grace_ms, above->max_grace_ms),
        .share_threshold = own->share_threshold < 0 ? above->share_threshold : own->share_threshold,
        .is_protected = own_or(own->is_protected, above->is_protected),
        .reserve_after_ms = own_or(own->reserve_after_ms, above->reserve_after_ms),
        .defaults_named = own->defaults_named | above->defaults_named,
        .defaults = above->defaults,
        .default_time_limit_ms = own_or(own->default_time_limit_ms, above->default_time_limit_ms),
        .max_time_limit_ms = own_or(own->max_time_limit_ms, above->max_time_limit_ms),
        .max_priority = own_or(own->max_priority, above->max_priority),
        .submitters = own->submitters ? own->submitters : above->submitters,
    };
    BITS_EACH(kind, own->defaults_named)
        queue->inherited.defaults.amount[kind] = own->defaults.amount[kind];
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
