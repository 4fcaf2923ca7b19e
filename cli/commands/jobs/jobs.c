#include "cli/commands/jobs/selection.h"
#include "cli/view/job_text.h"

static bool list_jobs(struct invocation *invocation, struct error *error)
{
    bool only_active = invocation_switch(invocation, "active");
    if (only_active && invocation_text(invocation, "state"))
        return flag_misuse(error, "give --active or --state, not both");
    g_autoptr(GString) path = selection_path(invocation, only_active ? SELECTION_UNFINISHED : NULL, error);
    if (!path)
        return false;
    g_autofree char *ids = invocation->operand_count ? g_strjoinv(",", invocation->operands) : NULL;
    remote_query(path, "id", ids);
    return view_list(invocation, &job_text_jobs, path->str, error);
}

const struct command command_jobs = {
    .name = "jobs",
    .operands = "[JOB...]",
    .summary = "List jobs, newest first",
    .examples = "berth jobs --active --user ada\nberth jobs --state failed --label sweep=lr --quiet",
    .flags =
        (const struct flag[]){
            {"active", NULL, "Only those that wait or run"},
            {"limit", "N", "The most to show", .fallback = "100"},
            {"all", NULL, "Show them all", .letter = 'a'},
            {0},
        },
    .groups = {&selection_flags, &view_list_flags, &remote_flags},
    .run = list_jobs,
};
