#include "base/units.h"
#include "cli/commands/jobs/selection.h"
#include "cli/view/view.h"

static bool send_signal(struct invocation *invocation, struct error *error)
{
    char **last = &invocation->operands[invocation->operand_count - 1];
    int number;
    if (!units_parse_signal(*last, &number, error))
        return flag_misuse(error, "\"%s\" is no signal; give one last, as in: berth signal $job USR1", *last);
    g_autofree char *body = g_strdup_printf("{\"signal\": %d}", number);
    struct selection_action action = {
        "POST", body, "Signalled", .takes_tasks = true, .suffix = "/signal", .states = "running", .own_operands = 1};
    return selection_act(invocation, &action, error);
}

const struct command command_signal = {
    .name = "signal",
    .operands = "[JOB...] SIGNAL",
    .summary = "Send a signal to running jobs, or single tasks",
    .details = "It goes to the first process of each task, which goes on unless the signal ends it.",
    .examples = "berth signal $job USR1\nberth signal $job.17 HUP\nberth signal --label sweep=lr USR1",
    .flags = selection_action_flags,
    .groups = {&selection_flags, &view_flags, &remote_flags},
    .run = send_signal,
};
