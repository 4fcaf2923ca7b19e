#include <string.h>

#include "base/clock.h"
#include "cli/flags/body.h"
#include "cli/flags/input.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

enum { TEST_WAIT_MS = 45000, TEST_POLL_US = 100000 };

static void last_failure(GString *out, const cJSON *failure)
{
    cell_age(out, json_get(failure, "at"));
    g_string_append_printf(out, " ago: %s", json_get_text(failure, "message", ""));
}

static const struct listing listing = {
    "hooks",
    "name",
    (const struct column[]){
        {"HOOK", "name"},
        {"DELIVERED", "delivered", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"BACKLOG", "backlog", .traits = COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"OLDEST", "oldest_at", cell_age, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"DROPPED", "dropped", cell_unless_zero, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"LAST FAILURE", "last_failure", last_failure, COLUMN_OPTIONAL},
        {0},
    },
};

static bool list_hooks(struct invocation *invocation, struct error *error)
{
    return view_list(invocation, &listing, "/v1/hooks", error);
}

const struct command command_hooks = {
    .name = "hooks",
    .alias = "hook list",
    .summary = "List the hooks that a job's --notify can name",
    .details = "An admin also sees each one's backlog and last failure.",
    .examples = "berth hooks",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_hooks,
};

static const struct column columns[] = {
    {"Hook", "name"},
    {"URL", "url"},
    {"Has a secret", "has_secret"},
    {"CA file", "ca_file"},
    {"From", "from"},
    {"Domains", "domains"},
    {"Default domain", "default_domain"},
    {"Backlog", "backlog"},
    {"Oldest", "oldest_at", cell_time},
    {"Delivered", "delivered"},
    {"Dropped", "dropped", cell_unless_zero},
    {"Last delivery", "last_delivery_at", cell_time},
    {"Last failure", "last_failure", last_failure},
    {0},
};

static bool show_hook(struct invocation *invocation, struct error *error)
{
    return invocation->operands[0] ? view_named(invocation, "hooks", columns, error) : list_hooks(invocation, error);
}

const struct command command_hook = {
    .name = "hook",
    .operands = "[HOOK]",
    .summary = "Show a hook and how its notices fare, or list them all",
    .examples = "berth hook chat",
    .groups = {&view_flags, &remote_flags},
    .run = show_hook,
};

static cJSON *encode_secret_file(const char *path, struct error *error)
{
    g_autofree char *secret = input_read(path, error);
    return secret ? cJSON_CreateString(g_strchomp(secret)) : NULL;
}

static bool set_hook(struct invocation *invocation, struct error *error)
{
    if (!invocation_text(invocation, "url"))
        return flag_misuse(error, "say where its notices go with --url");
    g_autoptr(cJSON) hook = cJSON_CreateObject();
    return body_apply_flags(invocation, hook, error) &&
           view_change(invocation, &(struct view_change){"PUT", "hooks", "Set", .body = hook}, error);
}

const struct command command_hook_set = {
    .name = "hook set",
    .operands = "HOOK",
    .summary = "Name a URL to post notices to, or a mail server",
    .details = "It replaces the settings of any hook of that name whole, and keeps its backlog.",
    .examples = "berth hook set chat --url https://chat.example.org/hooks/x7k2\n"
                "berth hook set mail --url smtp://localhost --domains example.org --default-domain example.org",
    .flags =
        (const struct flag[]){
            {"url", "URL", "An https, http, smtps or smtp URL", "url", .secret = true},
            {"secret-file", "FILE", "Holds the key that signs posts, or the mail server's password; - for stdin",
             "secret", encode_secret_file},
            {"ca-file", "PATH", "On the servers: the authority to trust in place of the system's", "ca_file"},
            {"domains", "DOMAIN,...", "For mail: where it may go (default: nowhere)", "domains", encode_list,
             .repeats = true},
            {"default-domain", "DOMAIN", "For mail that names no address: send to USER@DOMAIN", "default_domain"},
            {"from", "ADDRESS", "For mail: its sender (default: berth at the first domain)", "from"},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = set_hook,
};

static bool delete_hook(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct view_change){"DELETE", "hooks", "Deleted"}, error);
}

const struct command command_hook_delete = {
    .name = "hook delete",
    .operands = "HOOK...",
    .summary = "Delete a hook and its backlog; jobs that name it go on",
    .examples = "berth hook delete chat",
    .groups = {&view_flags, &remote_flags},
    .run = delete_hook,
};

static int64_t failed_at_ms(const cJSON *hook)
{
    return json_get_time(json_get(hook, "last_failure"), "at", 0);
}

static bool await_next_try(struct invocation *invocation, const cJSON *before, struct error *error)
{
    g_autofree char *path = remote_path("hooks", invocation->operands[0], NULL);
    for (int64_t until_ms = clock_monotonic_ms() + TEST_WAIT_MS; clock_monotonic_ms() < until_ms;) {
        g_usleep(TEST_POLL_US);
        g_autoptr(cJSON) hook = remote_get(invocation, path, error);
        if (!hook)
            return false;
        if (failed_at_ms(hook) != failed_at_ms(before))
            return error_set(error, ERROR_CONFLICT, "the hook failed: %s",
                             json_get_text(json_get(hook, "last_failure"), "message", ""));
        if (json_get_integer(hook, "delivered", 0) != json_get_integer(before, "delivered", 0)) {
            terminal_note("The hook works.");
            return true;
        }
    }
    return error_set(error, ERROR_CONFLICT, "the hook has not answered yet; `berth hooks` shows how it fares");
}

static bool test_hook(struct invocation *invocation, struct error *error)
{
    g_autofree char *path = remote_path("hooks", invocation->operands[0], "/test");
    g_autoptr(cJSON) request = cJSON_CreateObject();
    g_autoptr(cJSON) hook =
        body_apply_flags(invocation, request, error) ? remote_send(invocation, "POST", path, request, error) : NULL;
    return hook && await_next_try(invocation, hook, error);
}

const struct command command_hook_test = {
    .name = "hook test",
    .operands = "HOOK",
    .summary = "Send a notice of no job, and tell how the hook's next try went",
    .examples = "berth hook test chat\nberth hook test mail --to ada@example.org",
    .flags = (const struct flag[]){{"to", "ADDRESS", "For mail: whom to send it to", "to"}, {0}},
    .groups = {&remote_flags},
    .run = test_hook,
};
