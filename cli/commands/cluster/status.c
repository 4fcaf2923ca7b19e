#include "cli/view/cluster_text.h"

static bool show_status(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) cluster = remote_get(invocation, "/v1/cluster", error);
    if (!cluster || view_json(invocation, cluster))
        return cluster != NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    cluster_text_summary(out, cluster);
    fputs(out->str, stdout);
    return true;
}

const struct command command_status = {
    .name = "status",
    .alias = "cluster",
    .summary = "Sum up the cluster's nodes, tasks and resources",
    .examples = "berth status",
    .groups = {&view_flags, &remote_flags},
    .run = show_status,
};
