#include "cli/view/job_text.h"

static bool explain(struct invocation *invocation, struct error *error)
{
    g_autofree char *path = remote_path("jobs", invocation->operands[0], "/why");
    g_autoptr(cJSON) why = remote_get(invocation, path, error);
    if (!why || view_json(invocation, why))
        return why != NULL;
    if (json_get(why, "reason"))
        view_item(job_text_why, why);
    else
        view_line("No task of %s waits.", invocation->operands[0]);
    return true;
}

const struct command command_why = {
    .name = "why",
    .operands = "JOB",
    .summary = "Say why a job waits, and when it should start",
    .examples = "berth why $job",
    .groups = {&view_flags, &remote_flags},
    .run = explain,
};
