#include "cli/commands/jobs/selection.h"
#include "cli/view/view.h"

static bool cancel(struct invocation *invocation, struct error *error)
{
    static const struct selection_action action = {"DELETE", NULL, "Cancelled", .takes_tasks = true};
    return selection_act(invocation, &action, error);
}

const struct command command_cancel = {
    .name = "cancel",
    .operands = "[JOB...]",
    .summary = "Cancel jobs, or single tasks",
    .details = "Running tasks get their kill signal, and their grace to act on it.",
    .examples = "berth cancel $job\nberth cancel $job.17\nberth cancel --user ada --state pending",
    .flags = selection_action_flags,
    .groups = {&selection_flags, &view_flags, &remote_flags},
    .run = cancel,
};
