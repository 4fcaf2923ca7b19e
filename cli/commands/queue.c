#include "cli/fields.h"
#include "cli/view.h"

static void submitters(GString *out, const cJSON *users)
{
    cell_value(out, users);
    g_string_append(out, out->len ? "" : "admins only");
}

static const struct column columns[] = {
    {"Queue", "path"},
    {"Closed", "effective.closed"},
    {"Used", "used", cell_resources},
    {"Demand", "demand", cell_resources},
    {"Fair share", "fair_share", cell_resources},
    {"Guaranteed", "min", cell_resources},
    {"Max", "max", cell_all_resources},
    {"Weight", "weight"},
    {"Policy", "policy"},
    {"Shared between", "share_between"},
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

static cJSON *encode_submitters(const char *text, struct error *error)
{
    return g_str_equal(text, "none") ? cJSON_CreateNull() : fields_list(text, error);
}

static const struct flag setting_flags[] = {
    {"weight", "N", "Its share beside its siblings'", "weight", fields_number},
    {"min", "RESOURCES", "Its guarantee, such as cpu=64,memory=256Gi or gpu=50% or 25%", "min", fields_resources},
    {"max", "RESOURCES", "The most that it may use", "max", fields_resources},
    {"policy", "POLICY", "How its children are ordered", "policy",
     .choices = (const char *const[]){"drf", "fair", "fifo", NULL}},
    {"share-between", "WHOM", "What a leaf shares between", "share_between",
     .choices = (const char *const[]){"users", "jobs", NULL}},
    {"max-running-jobs", "N", "For it and all below it", "max_running_jobs", fields_number},
    {"user-min-percent", "N", "The least of the leaf that an active user's turn is", "user_limit.min_percent",
     fields_number},
    {"user-factor", "N", "Caps a user at this multiple of the guarantee", "user_limit.factor", fields_number},
    {"user-weights", "USER=N,...", "Users' weights", "user_limit.weights", fields_weights},
    {"user-max", "RESOURCES", "The most that one user may use", "user_limit.max", fields_resources},
    {"user-max-running-jobs", "N", "For one user", "user_limit.max_running_jobs", fields_number},
    {"preempt-after", "DURATION", "How long its jobs wait before they evict, or never", "preemption.after",
     fields_duration},
    {"share-threshold", "FRACTION", "Evict also up to this part of its fair share", "preemption.share_threshold",
     fields_number},
    {"preempt-hold", "DURATION", "How long freed room is kept for the job", "preemption.hold", fields_duration},
    {"max-grace", "DURATION", "The most grace that its victims get", "preemption.max_grace", fields_duration},
    {"protected", NULL, "Other queues never evict its tasks; =false undoes it", "preemption.protected"},
    {"reserve-after", "DURATION", "How long a job waits before room is set aside, or never", "reserve_after",
     fields_duration},
    {"default-resources", "RESOURCES", "For jobs that name none", "defaults.resources", fields_resources},
    {"default-time-limit", "DURATION", "For jobs that name none", "defaults.time_limit", fields_duration},
    {"max-time-limit", "DURATION", "Refuse jobs above it", "max_time_limit", fields_duration},
    {"max-priority", "N", "Refuse jobs above it", "max_priority", fields_number},
    {"submitters", "USER,...", "Who may submit: '*' is anyone, and '' admins only", "submitters", encode_submitters},
    {"closed", NULL, "Refuse new jobs; =false opens it", "closed"},
    {0},
};

static bool set_queue(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) settings = cJSON_CreateObject();
    if (!fields_apply(invocation, settings, error))
        return false;
    if (view_change(invocation, &(struct change){"PATCH", "queues", "Updated", .body = settings}, error))
        return true;
    return error->kind == ERROR_NOT_FOUND &&
           view_change(invocation, &(struct change){"PUT", "queues", "Created", .body = settings}, error);
}

const struct command command_queue_set = {
    .name = "queue set",
    .operands = "QUEUE",
    .summary = "Create a queue, or change some of its settings",
    .details = "A path is dotted: eng.ml is a child of eng, which must exist. Settings and resources that you do not "
               "name stay as they are; the value none removes one.",
    .examples = "berth queue set eng --min 50%\n"
                "berth queue set eng.ml --min gpu=8 --max gpu=16 --preempt-after 5m\n"
                "berth queue set eng.ml --max none",
    .flags = setting_flags,
    .groups = {&view_flags, &remote_flags},
    .run = set_queue,
};

static bool delete_queue(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct change){"DELETE", "queues", "Deleted"}, error);
}

const struct command command_queue_delete = {
    .name = "queue delete",
    .operands = "QUEUE...",
    .summary = "Delete a queue that has no children and no unfinished jobs",
    .examples = "berth queue delete eng.ml",
    .groups = {&view_flags, &remote_flags},
    .run = delete_queue,
};
