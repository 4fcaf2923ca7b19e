#include "cli/view/view.h"

static bool rerun(struct invocation *invocation, struct error *error)
{
    g_autofree char *path = remote_path("jobs", invocation->operands[0], "/rerun");
    g_autoptr(cJSON) job = remote_create(invocation, path, NULL, error);
    if (job && !view_json(invocation, job))
        view_line("%s", json_get_text(job, "id", ""));
    return job != NULL;
}

const struct command command_rerun = {
    .name = "rerun",
    .operands = "JOB",
    .summary = "Run again the tasks of an ended job that did not succeed",
    .details = "It makes a new job, in which each task keeps its index, and prints its id.",
    .examples = "berth wait $(berth rerun $job)",
    .groups = {&view_flags, &remote_flags},
    .run = rerun,
};
