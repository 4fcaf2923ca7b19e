#include "base/json/write.h"
#include "cli/text/terminal.h"
#include "cli/view/step_text.h"

static bool change_steps(struct invocation *invocation, const char *which, const char *signal, struct error *error)
{
    g_autofree char *escaped = g_uri_escape_string(which, NULL, FALSE);
    g_autofree char *rest = g_strconcat("/steps/", escaped, signal ? "/signal" : "", NULL);
    g_autofree char *path = remote_path("tasks", invocation->operands[0], rest);
    g_autoptr(cJSON) body = signal ? json_object() : NULL;
    if (signal)
        json_put(body, "signal", json_text(signal));
    g_autoptr(cJSON) page = remote_send(invocation, signal ? "POST" : "DELETE", path, body, error);
    if (page && !view_json(invocation, page))
        terminal_note("%s %d of its steps.", signal ? "Signalled" : "Cancelled",
                      cJSON_GetArraySize(json_get(page, "items")));
    return page != NULL;
}

static bool list_steps(struct invocation *invocation, struct error *error)
{
    const char *cancelled = invocation_text(invocation, "cancel"), *signal = invocation_text(invocation, "signal");
    const char *step = invocation_text(invocation, "step");
    if ((cancelled && (signal || step)) || (step && !signal))
        return flag_misuse(error, "give --cancel alone, or --signal with or without --step");
    if (cancelled || signal)
        return change_steps(invocation, cancelled ? cancelled : step ? step : "all", signal, error);
    g_auto(GStrv) parts = g_strsplit(invocation->operands[0], ".", 2);
    g_autofree char *steps = remote_path("jobs", parts[0] ? parts[0] : "", "/steps");
    g_autoptr(GString) path = g_string_new(steps);
    remote_query(path, "task", parts[0] ? parts[1] : NULL);
    remote_query_flags(path, invocation, invocation->command->flags);
    return view_list(invocation, &step_text_steps, path->str, error);
}

const struct command command_steps = {
    .name = "steps",
    .operands = "JOB",
    .summary = "List, signal or cancel the steps of a job or a task",
    .details = "A step is a command that `berth step` runs across a job. To change steps, a job's id stands for its "
               "first task.",
    .examples = "berth steps $job\nberth steps $job.17 --signal USR1\nberth steps $job --cancel 3",
    .flags =
        (const struct flag[]){
            {"state", "STATE,...", "Any of pending, running, succeeded, failed and cancelled", "state", .letter = 's'},
            {"limit", "N", "The most to show", .fallback = "1000"},
            {"all", NULL, "Show them all", .letter = 'a'},
            {"signal", "SIGNAL", "Send this to the processes of every running step"},
            {"step", "STEP", "With --signal: only to this one's"},
            {"cancel", "STEP", "Kill this step, or `all`"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = list_steps,
};
