#include "cli/commands/admin/node_names.h"
#include "cli/flags/body.h"
#include "cli/flags/moment.h"
#include "cli/text/cells.h"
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
        if (!g_str_equal(state, "draining") && !json_get(node, "drain_at"))
            return error_set(error, ERROR_CONFLICT, "%s is %s: its drain was called off", name, state);
        if (tasks != shown)
            terminal_note("%s holds %d task%s.", name, (int)tasks, tasks == 1 ? "" : "s");
        shown = tasks;
    }
}

/* A time that is past begins the drain at once, and a node that is draining goes on, so only the answer tells. */
static bool drain_one(struct invocation *invocation, const char *name, const cJSON *body, struct error *error)
{
    g_autofree char *path = remote_path("nodes", name, "/drain");
    g_autoptr(cJSON) node = remote_send(invocation, "POST", path, body, error);
    if (!node || view_json(invocation, node))
        return node != NULL;
    g_autoptr(GString) when = g_string_new(NULL);
    if (json_get(node, "drain_at")) {
        cell_time(when, json_get(node, "drain_at"));
        terminal_note("Planned a drain of %s for %s.", name, when->str);
    } else {
        terminal_note("Draining %s.", name);
    }
    return true;
}

static bool drain(struct invocation *invocation, struct error *error)
{
    /* Whoever writes this means to call a drain off, and without a time it would begin at once. */
    if (g_strcmp0(invocation_text(invocation, "at"), "none") == 0)
        return flag_misuse(error, "--at needs a time; `berth uncordon` calls a planned drain off");
    g_autoptr(cJSON) body = cJSON_CreateObject();
    g_auto(GStrv) names = body_apply_flags(invocation, body, error) ? node_names_expand(invocation, error) : NULL;
    if (!names)
        return false;
    for (char **name = names; *name; name++)
        if (!drain_one(invocation, *name, body, error))
            return false;
    for (char **name = names; *name && invocation_switch(invocation, "wait"); name++)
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
        "are stopped and wait again. `berth uncordon` ends a drain.\n"
        "Until the time of --at, a node takes only tasks whose time limits end before it. A NODE may be a pattern, "
        "with * and ?.",
    .examples = "berth drain gpu07 --deadline 30m --wait && ssh gpu07 reboot\n"
                "berth drain 'gpu*' --at 22:00 --deadline 0",
    .flags =
        (const struct flag[]){
            {"at", "TIME", "Begin then, such as +2h, 22:00 or '2030-01-31 22:00'", "at", encode_moment},
            {"deadline", "DURATION", "Stop what still runs this long after it begins; 0 stops it at once", "deadline",
             encode_duration},
            {"wait", NULL, "Return only when they are empty"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = drain,
};
