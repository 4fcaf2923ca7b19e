#include "cli/commands/jobs/selection.h"
#include "cli/view/view.h"

static bool requeue(struct invocation *invocation, struct error *error)
{
    static const struct selection_action action = {
        "POST", NULL, "Requeued", .takes_tasks = true, .suffix = "/requeue", .states = "running"};
    return selection_act(invocation, &action, error);
}

const struct command command_requeue = {
    .name = "requeue",
    .operands = "[JOB...]",
    .summary = "Stop running jobs, or single tasks, and let them start again",
    .details = "They get their kill signal and their grace, and use no retry. A gang starts again whole.",
    .examples = "berth requeue $job\nberth requeue $job.17",
    .flags = selection_action_flags,
    .groups = {&selection_flags, &view_flags, &remote_flags},
    .run = requeue,
};
