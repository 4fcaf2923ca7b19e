#include "service/model/queue/queue.h"
#include "cli/flags/body.h"
#include "cli/view/view.h"

static void submitters(GString *out, const cJSON *users)
{
    cell_value(out, users);
    g_string_append(out, out->len ? "" : "admins only");
}

static const struct column columns[] = {
    {"Queue", "path"},
    {"Closed", "effective.closed"},
    {"Used", "used", cell_resources},
    {"Past use", "past_use", cell_resources},
    {"Demand", "demand", cell_resources},
    {"Fair share", "fair_share", cell_resources},
    {"Guaranteed", "min", cell_resources},
    {"Max", "max", cell_all_resources},
    {"Weight", "weight"},
    {"Policy", "policy"},
    {"Shared between", "share_between"},
    {"History", "effective.history", cell_duration},
    {"Max running jobs", "max_running_jobs"},
    {"User's min percent", "user_limit.min_percent"},
    {"User's factor", "user_limit.factor"},
    {"Users' weights", "user_limit.weights"},
    {"User's max", "user_limit.max", cell_all_resources},
    {"User's running jobs", "user_limit.max_running_jobs"},
    {"Preempts after", "effective.preemption.after", cell_duration},
    {"Share threshold", "effective.preemption.share_threshold"},
    {"Preemption hold", "effective.preemption.hold", cell_duration},
    {"Max grace", "effective.preemption.max_grace", cell_duration},
    {"Protected", "effective.preemption.protected"},
    {"Reserves after", "effective.reserve_after", cell_duration},
    {"Default resources", "effective.defaults.resources", cell_all_resources},
    {"Default time limit", "effective.defaults.time_limit", cell_duration},
    {"Max time limit", "effective.max_time_limit", cell_duration},
    {"Max priority", "effective.max_priority"},
    {"Submitters", "effective.submitters", submitters},
    {0},
};

static bool show_queue(struct invocation *invocation, struct error *error)
{
    return view_named(invocation, "queues", columns, error);
}

const struct command command_queue = {
    .name = "queue",
    .operands = "QUEUE",
    .summary = "Show a queue's use and settings, with those that it inherits",
    .examples = "berth queue eng.ml",
    .groups = {&view_flags, &remote_flags},
    .run = show_queue,
};

static const struct flag_group setting_flags = {"Queue settings", .fields = {&QUEUE_FIELDS}};

static bool set_queue(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) settings = cJSON_CreateObject();
    if (!body_apply_flags(invocation, settings, error))
        return false;
    if (view_change(invocation, &(struct view_change){"PATCH", "queues", "Updated", .body = settings}, error))
        return true;
    return error->kind == ERROR_NOT_FOUND &&
           view_change(invocation, &(struct view_change){"PUT", "queues", "Created", .body = settings}, error);
}

const struct command command_queue_set = {
    .name = "queue set",
    .operands = "QUEUE",
    .summary = "Create a queue, or change some of its settings",
    .details = "A path is dotted: eng.ml is a child of eng, which must exist. Settings and resources that you do not "
               "name stay as they are; the value none removes one, and =false turns a switch off.",
    .examples = "berth queue set eng --min 50%\n"
                "berth queue set eng.ml --min gpu=8 --max gpu=16 --preempt-after 5m\n"
                "berth queue set eng.ml --max none",
    .groups = {&setting_flags, &view_flags, &remote_flags},
    .run = set_queue,
};

static bool delete_queue(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct view_change){"DELETE", "queues", "Deleted"}, error);
}

const struct command command_queue_delete = {
    .name = "queue delete",
    .operands = "QUEUE...",
    .summary = "Delete a queue that has no children and no unfinished jobs",
    .examples = "berth queue delete eng.ml",
    .groups = {&view_flags, &remote_flags},
    .run = delete_queue,
};
