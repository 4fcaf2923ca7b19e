#include "service/model/queue/settings.h"

#include <string.h>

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

double queue_settings_user_weight(const struct queue_settings *settings, const char *user)
{
    const struct user_limit *limit = &settings->user_limit;
    for (size_t index = 0; index < limit->weights.count; index++)
        if (strcmp(limit->weights.items[index].user, user) == 0)
            return limit->weights.items[index].weight;
    return 1;
}

static void each_part(struct queue_settings *settings, void act(const struct field_table *, unsigned, void *))
{
    act(&QUEUE_FIELDS, QUEUE_OWN, settings);
    act(&QUEUE_FIELDS, QUEUE_USER_LIMIT, &settings->user_limit);
    act(&QUEUE_FIELDS, QUEUE_INHERITABLE, &settings->inheritable);
}

struct queue_settings queue_settings_default(void)
{
    struct queue_settings settings = {0};
    each_part(&settings, fields_init);
    return settings;
}

struct queue_settings queue_settings_copy(const struct queue_settings *settings)
{
    struct queue_settings copy = *settings;
    each_part(&copy, fields_unshare);
    return copy;
}

void queue_settings_release(struct queue_settings *settings)
{
    each_part(settings, fields_clear);
}
