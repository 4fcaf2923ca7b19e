#include "cli/flags/body.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

/* A server that has taken the drain may be away for any time. */
static cJSON *get_node(struct invocation *invocation, const char *name, struct error *error)
{
    g_autofree char *path = remote_path("nodes", name, NULL);
    for (bool is_away = false;;) {
        cJSON *node = remote_get(invocation, path, error);
        if (node || !remote_wait_to_retry(error, &is_away))
            return node;
    }
}

static bool await_drained(struct invocation *invocation, const char *name, struct error *error)
{
    for (int64_t shown = 0;; g_usleep(REMOTE_RETRY_MS * G_TIME_SPAN_MILLISECOND)) {
        g_autoptr(cJSON) node = get_node(invocation, name, error);
        if (!node)
            return false;
        const char *state = json_get_text(node, "state", "");
        int64_t tasks = json_get_integer(node, "tasks", 0);
        if (g_str_equal(state, "drained") || g_str_equal(state, "lost")) {
            terminal_note("%s is %s.", name, state);
            return true;
        }
        if (!g_str_equal(state, "draining"))
            return error_set(error, ERROR_CONFLICT, "%s is %s: its drain was called off", name, state);
        if (tasks != shown)
            terminal_note("%s holds %d task%s.", name, (int)tasks, tasks == 1 ? "" : "s");
        shown = tasks;
    }
}

static bool drain(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    if (!body_apply_flags(invocation, body, error) ||
        !view_change(invocation, &(struct view_change){"POST", "nodes", "Draining", "/drain", body}, error))
        return false;
    for (char **name = invocation->operands; *name && invocation_switch(invocation, "wait"); name++)
        if (!await_drained(invocation, *name, error))
            return false;
    return true;
}

const struct command command_drain = {
    .name = "drain",
    .operands = "NODE...",
    .summary = "Empty nodes for maintenance",
    .details =
        "Services move elsewhere, a batch at a time. Batch tasks run to their end, or to the deadline, when they "
        "are stopped and wait again. `berth uncordon` ends a drain.",
    .examples = "berth drain gpu07 --deadline 30m --wait && ssh gpu07 reboot",
    .flags =
        (const struct flag[]){
            {"deadline", "DURATION", "Stop what still runs after this long; 0 stops it now", "deadline",
             encode_duration},
            {"wait", NULL, "Return only when they are empty"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = drain,
};
