#include "cli/commands/jobs/selection.h"
#include "cli/view/view.h"

static bool hold(struct invocation *invocation, struct error *error)
{
    return selection_act(invocation,
                         &(struct selection_action){"PATCH", "{\"held\": true}", "Held", .takes_tasks = true}, error);
}

const struct command command_hold = {
    .name = "hold",
    .operands = "[JOB...]",
    .summary = "Keep jobs, or single tasks, from starting; what runs goes on",
    .examples = "berth hold $job\nberth hold $job.20-29\nberth hold --label sweep=lr",
    .flags = selection_action_flags,
    .groups = {&selection_flags, &view_flags, &remote_flags},
    .run = hold,
};

static bool release(struct invocation *invocation, struct error *error)
{
    return selection_act(
        invocation, &(struct selection_action){"PATCH", "{\"held\": false}", "Released", .takes_tasks = true}, error);
}

const struct command command_release = {
    .name = "release",
    .operands = "[JOB...]",
    .summary = "Let held jobs, or single tasks, start",
    .examples = "berth release $job",
    .flags = selection_action_flags,
    .groups = {&selection_flags, &view_flags, &remote_flags},
    .run = release,
};
