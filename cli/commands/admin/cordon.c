#include "cli/commands/admin/node_names.h"

static bool cordon(struct invocation *invocation, struct error *error)
{
    return node_names_change(invocation, (struct view_change){"POST", "nodes", "Cordoned", "/cordon"}, error);
}

const struct command command_cordon = {
    .name = "cordon",
    .operands = "NODE...",
    .summary = "Give nodes no new tasks",
    .examples = "berth cordon gpu07",
    .groups = {&view_flags, &remote_flags},
    .run = cordon,
};

static bool uncordon(struct invocation *invocation, struct error *error)
{
    return node_names_change(invocation, (struct view_change){"POST", "nodes", "Uncordoned", "/uncordon"}, error);
}

const struct command command_uncordon = {
    .name = "uncordon",
    .operands = "NODE...",
    .summary = "Put cordoned or drained nodes back to work, or call off a planned drain",
    .examples = "berth uncordon gpu07\nberth uncordon 'gpu-*'",
    .groups = {&view_flags, &remote_flags},
    .run = uncordon,
};
