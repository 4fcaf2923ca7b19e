#include "cli/view/cluster_text.h"

static const struct listing users = {
    "users",
    "user",
    (const struct column[]){
        {"QUEUE", "queue"},
        {"USER", "user"},
        {"WEIGHT", "weight", .traits = COLUMN_RIGHT},
        {"USED", "used", cell_resources},
        {"PAST USE", "past_use", cell_resources},
        {0},
    },
};

static bool list_queues(struct invocation *invocation, struct error *error)
{
    if (invocation_switch(invocation, "users"))
        return view_list(invocation, &users, "/v1/queues/root/users", error);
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
    .examples = "berth queues\nberth queues --users",
    .flags =
        (const struct flag[]){
            {"users", NULL, "List the users of each queue instead, with their present and past use"},
            {0},
        },
    .groups = {&view_list_flags, &remote_flags},
    .run = list_queues,
};
