#include "cli/fields.h"
#include "cli/terminal.h"
#include "cli/view.h"

static const struct listing listing = {
    "tokens",
    "id",
    (const struct column[]){
        {"ID", "id"},
        {"USER", "user"},
        {"ROLE", "role"},
        {"QUEUE", "queue", .traits = COLUMN_OPTIONAL},
        {"AGE", "created_at", cell_age, COLUMN_RIGHT | COLUMN_OPTIONAL},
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
    g_autoptr(cJSON) request = fields_object_of("user", cJSON_CreateString(invocation->operands[0]));
    g_autoptr(cJSON) token =
        fields_apply(invocation, request, error) ? remote_send(invocation, "POST", "/v1/tokens", request, error) : NULL;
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
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = create_token,
};

static bool revoke_token(struct invocation *invocation, struct error *error)
{
    return view_change(invocation, &(struct change){"DELETE", "tokens", "Revoked"}, error);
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
