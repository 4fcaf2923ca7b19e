#include <string.h>

#include "oracle/world/command.h"
#include "service/model/lifecycle/queues.h"

static void read_user_limit(struct command *command, struct user_limit *limit)
{
    for (char **word = command->words; *word; word++)
        limit->present |= g_str_has_prefix(*word, "user.");
    limit->min_percent = command_number(command, "user.min_percent", 100);
    limit->factor = command_number(command, "user.factor", -1);
    limit->max = command_bound(command, "user.max");
    limit->max_running_jobs = command_integer(command, "user.max_jobs", NEVER);
    for (char *weight; (weight = command_prefixed(command, "user.weight."));) {
        char *user = g_strdup(strsep(&weight, "="));
        limit->weights.items = g_renew(struct weight, limit->weights.items, limit->weights.count + 1);
        limit->weights.items[limit->weights.count++] = (struct weight){user, g_ascii_strtod(weight, NULL)};
    }
}

static void read_inheritable(struct command *command, struct inheritable *settings)
{
    settings->preempt_after_ms = command_duration(command, "preempt_after", UNSET);
    settings->hold_ms = command_duration(command, "hold", UNSET);
    settings->max_grace_ms = command_duration(command, "max_grace", UNSET);
    settings->share_threshold = command_number(command, "threshold", -1);
    settings->is_protected = command_integer(command, "protected", UNSET);
    settings->reserve_after_ms = command_duration(command, "reserve_after", UNSET);
    settings->history_ms = command_duration(command, "history", UNSET);
}

bool play_queue(struct command *command)
{
    struct queue_settings settings = queue_settings_default();
    settings.weight = command_number(command, "weight", 1);
    settings.min = command_bound(command, "min");
    settings.max = command_bound(command, "max");
    settings.policy = command_choice(command, "policy", QUEUE_POLICY_NAMES);
    settings.share_between = command_choice(command, "between", SHARE_BETWEEN_NAMES);
    settings.max_running_jobs = command_integer(command, "max_jobs", NEVER);
    settings.closed = command_flag(command, "closed");
    read_user_limit(command, &settings.user_limit);
    read_inheritable(command, &settings.inheritable);
    struct error error;
    bool put = queue_put(command->model, command->subject, &settings, &error);
    queue_settings_release(&settings);
    return put || world_refuse(command->world, "%s", error.message);
}

bool play_delete_queue(struct command *command)
{
    struct queue *queue = queue_find(command->model, command->subject);
    struct error error;
    if (!queue)
        return world_refuse(command->world, "there is no queue '%s'", command->subject);
    return queue_delete(command->model, queue, &error) || world_refuse(command->world, "%s", error.message);
}
