#include "cli/view/cluster_text.h"

static bool list_queues(struct invocation *invocation, struct error *error)
{
    if (invocation_switch(invocation, "json") || invocation_switch(invocation, "quiet"))
        return view_list(invocation, &(struct listing){"queues", "path"}, "/v1/queues", error);
    g_autoptr(cJSON) page = remote_list(invocation, "/v1/queues", REMOTE_ALL, error);
    if (!page)
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    cluster_text_queues(out, json_get(page, "items"));
    fputs(out->str, stdout);
    return true;
}

const struct command command_queues = {
    .name = "queues",
    .summary = "Draw the tree of queues, with what each uses and is due",
    .examples = "berth queues",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_queues,
};
