#include "cli/view/cluster_text.h"

static bool list_nodes(struct invocation *invocation, struct error *error)
{
    return view_list(invocation, &cluster_text_nodes, "/v1/nodes", error);
}

const struct command command_nodes = {
    .name = "nodes",
    .summary = "List the nodes, with what each uses and has",
    .examples = "berth nodes",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_nodes,
};
