#include "cli/flags/body.h"
#include "cli/text/terminal.h"
#include "cli/view/view.h"

/* Nothing for a token that works. */
static void cell_state(GString *out, const cJSON *token)
{
    if (json_get_bool(token, "expired"))
        g_string_append(out, "expired");
    else if (json_get_bool(token, "suspended"))
        g_string_append(out, "suspended");
}

static const struct listing listing = {
    "tokens",
    "id",
    (const struct column[]){
        {"ID", "id"},
        {"USER", "user"},
        {"ROLE", "role"},
        {"STATE", NULL, cell_state, COLUMN_OPTIONAL},
        {"QUEUE", "queue", .traits = COLUMN_OPTIONAL},
        {"AGE", "created_at", cell_age, COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"EXPIRES", "expires_at", cell_time, COLUMN_OPTIONAL},
        {0},
    },
};

static bool list_tokens(struct invocation *invocation, struct error *error)
{
    return view_list(invocation, &listing, "/v1/tokens", error);
}

const struct command command_token = {
    .name = "token",
    .alias = "token list",
    .summary = "List the access tokens",
    .examples = "berth token",
    .groups = {&view_list_flags, &remote_flags},
    .run = list_tokens,
};

static bool create_token(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) request = encode_object_of("user", cJSON_CreateString(invocation->operands[0]));
    g_autoptr(cJSON) token = body_apply_flags(invocation, request, error)
                                 ? remote_send(invocation, "POST", "/v1/tokens", request, error)
                                 : NULL;
    if (!token || view_json(invocation, token))
        return token != NULL;
    view_line("%s", json_get_text(token, "token", ""));
    terminal_note("The token is shown only this once. Its id is %s.", json_get_text(token, "id", ""));
    return true;
}

const struct command command_token_create = {
    .name = "token create",
    .operands = "USER",
    .summary = "Make a token and print it",
    .details = "A user reads, submits, and changes its own jobs. A reader only reads, and sees no logs. A node's token "
               "serves the agent of the node that USER names, which may end in * to match several.",
    .examples = "berth token create ada --queue eng.ml > ada.token\nberth token create 'gpu*' --role node",
    .flags =
        (const struct flag[]){
            {"role", "ROLE", "What it may do", "role", .fallback = "user",
             .choices = (const char *const[]){"user", "reader", "node", "admin", NULL}},
            {"queue", "QUEUE", "For its jobs that name none", "queue"},
            {"expires-in", "DURATION", "How long it works, such as 90d (default: until it is revoked)", "expires_in",
             encode_duration},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = create_token,
};

static bool revoke_token(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct view_change){"DELETE", "tokens", "Revoked"}, error);
}

const struct command command_token_revoke = {
    .name = "token revoke",
    .alias = "token delete",
    .operands = "ID...",
    .summary = "Revoke tokens, by the ids that `berth token` lists",
    .examples = "berth token revoke $id",
    .groups = {&view_flags, &remote_flags},
    .run = revoke_token,
};

static bool resume_all(struct invocation *invocation, struct error *error)
{
    g_autoptr(cJSON) page = remote_list(invocation, "/v1/tokens", REMOTE_ALL, error);
    if (!page)
        return false;
    int count = 0;
    JSON_EACH(token, json_get(page, "items")) {
        if (!json_get_bool(token, "suspended"))
            continue;
        g_autofree char *path = remote_path("tokens", json_get_text(token, "id", ""), "/resume");
        g_autoptr(cJSON) resumed = remote_send(invocation, "POST", path, NULL, error);
        if (!resumed)
            return false;
        if (!view_json(invocation, resumed))
            terminal_note("Resumed %s, of %s.", json_get_text(token, "id", ""), json_get_text(token, "user", ""));
        count++;
    }
    if (count == 0)
        terminal_note("No token is suspended.");
    return true;
}

static bool resume_tokens(struct invocation *invocation, struct error *error)
{
    bool all = invocation_switch(invocation, "all");
    if (all == (invocation->operands[0] != NULL))
        return flag_misuse(error, "name the tokens by their ids, or else give --all");
    return all ? resume_all(invocation, error)
               : view_change(invocation, &(struct view_change){"POST", "tokens", "Resumed", "/resume"}, error);
}

const struct command command_token_resume = {
    .name = "token resume",
    .operands = "[ID...]",
    .summary = "Let tokens work again after a restore",
    .details = "A backup holds the tokens that have been revoked since it was taken, so a restore suspends all but "
               "nodes'. Revoke those anew, then resume the rest.",
    .examples = "berth token resume $id\nberth token resume --all",
    .flags = (const struct flag[]){{"all", NULL, "Every token that is suspended"}, {0}},
    .groups = {&view_flags, &remote_flags},
    .run = resume_tokens,
};
