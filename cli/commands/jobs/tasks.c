#include "cli/view/job_text.h"

static bool list_tasks(struct invocation *invocation, struct error *error)
{
    g_autofree char *tasks = remote_path("jobs", invocation->operands[0], "/tasks");
    g_autoptr(GString) path = g_string_new(tasks);
    remote_query_flags(path, invocation, invocation->command->flags);
    return view_list(invocation, &job_text_tasks, path->str, error);
}

const struct command command_tasks = {
    .name = "tasks",
    .operands = "JOB",
    .summary = "List a job's tasks",
    .examples = "berth tasks $job --state failed",
    .flags =
        (const struct flag[]){
            {"state", "STATE,...", "Any of pending, assigned, running, stopping, succeeded, failed and cancelled",
             "state", .letter = 's'},
            {"node", "NODE", "On this node", "node"},
            {"limit", "N", "The most to show", .fallback = "1000"},
            {"all", NULL, "Show them all", .letter = 'a'},
            {0},
        },
    .groups = {&view_list_flags, &remote_flags},
    .run = list_tasks,
};
