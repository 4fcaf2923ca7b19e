#include "cli/commands/jobs/selection.h"

#include "cli/text/terminal.h"
#include "cli/view/view.h"
#include "service/model/job/indices.h"

#include <string.h>

/* Requests in flight together share the server's commits. */
enum { BATCH = 32 };

const struct flag_group selection_flags = {
    "Filter flags",
    (const struct flag[]){
        {"state", "STATE,...", "Any of pending, running, succeeded, failed and cancelled", "state", .letter = 's'},
        {"user", "NAME", "Of this user", "user", .letter = 'u'},
        {"queue", "QUEUE", "In this queue", "queue"},
        {"name", "TEXT", "With this name", "name"},
        {"label", "KEY=VALUE", "With this label", "label", .letter = 'l', .repeats = true},
        {0},
    },
};

const struct flag selection_action_flags[] = {
    {"all", NULL, "Every unfinished job, whoever's it is"},
    {0},
};

GString *selection_path(const struct invocation *invocation, const char *states, struct error *error)
{
    /* An unset shell variable must not widen the choice to everything. */
    for (guint index = 0; index < invocation->settings->len; index++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, index);
        if (setting->flag->field && !setting->text[0]) {
            flag_misuse(error, "a filter cannot be empty");
            invocation_blame(setting, error);
            return NULL;
        }
    }
    GString *path = g_string_new("/v1/jobs");
    remote_query_flags(path, invocation, selection_flags.flags);
    remote_query(path, "state", invocation_text(invocation, "state") ? NULL : states);
    return path;
}

static bool has_filters(const struct invocation *invocation)
{
    for (const struct flag *flag = selection_flags.flags; flag->name; flag++)
        if (invocation_text(invocation, flag->name))
            return true;
    return invocation_switch(invocation, "all");
}

/* "JOB.3-5,9" stands for four tasks. */
static bool add_ids(GStrvBuilder *ids, const char *operand, const struct selection_action *action, struct error *error)
{
    const char *dot = strrchr(operand, '.');
    if (!action->takes_tasks || !remote_is_task_id(operand) || !strpbrk(dot, "-,")) {
        g_strv_builder_add(ids, operand);
        return true;
    }
    g_autofree struct indices *indices = indices_parse(dot + 1, error);
    for (uint32_t position = 0; indices && position < indices->count; position++) {
        g_autofree char *id = g_strdup_printf("%.*s.%u", (int)(dot - operand), operand, indices_at(indices, position));
        g_strv_builder_add(ids, id);
    }
    return indices != NULL;
}

static char **choose(struct invocation *invocation, const struct selection_action *action, struct error *error)
{
    int id_count = invocation->operand_count - action->own_operands;
    if (has_filters(invocation) == (id_count > 0)) {
        flag_misuse(error, "give either jobs' ids, or filters such as --user and --name, or --all");
        return NULL;
    }
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    if (action->takes_tasks)
        remote_resolve_numbers(invocation, id_count);
    for (int index = 0; index < id_count; index++)
        if (!add_ids(ids, invocation->operands[index], action, error))
            return NULL;
    if (id_count > 0)
        return remote_client(invocation, error) ? g_strv_builder_end(ids) : NULL;
    g_autoptr(GString) path = selection_path(invocation, action->states ? action->states : SELECTION_UNFINISHED, error);
    g_autoptr(cJSON) page = path ? remote_list(invocation, path->str, REMOTE_ALL, error) : NULL;
    if (!page)
        return NULL;
    JSON_EACH(job, json_get(page, "items"))
        g_strv_builder_add(ids, json_get_text(job, "id", ""));
    if (!json_first(json_get(page, "items")))
        terminal_note("No job matches.");
    return g_strv_builder_end(ids);
}

static struct client_call *start(struct client *client, const struct selection_action *action, const char *id)
{
    g_autofree char *path =
        remote_path(action->takes_tasks && remote_is_task_id(id) ? "tasks" : "jobs", id, action->suffix);
    struct bytes body = {action->body, action->body ? strlen(action->body) : 0};
    return client_start(client, &(struct client_request){.method = action->method, .path = path, .body = body});
}

/* Fails only on what would befall every other request too. */
static bool finish(struct invocation *invocation, const struct selection_action *action, struct client_call *call,
                   const char *id, cJSON *answers, struct error *error)
{
    while (!client_call_is_done(call))
        client_wait(invocation->client, NULL, 0, CLIENT_NO_TIMEOUT);
    cJSON *answer;
    if (!client_call_result(call, &answer, error)) {
        if (error->kind == ERROR_UNAVAILABLE || error->kind == ERROR_UNAUTHORIZED)
            return false;
        g_strlcpy(error->field, strstr(error->message, id) ? "" : id, sizeof error->field);
        terminal_error(error);
        invocation->exit_status = EXIT_FAILED;
        return true;
    }
    const char *state = json_get_text(answer, "state", "");
    if (g_str_equal(state, "succeeded") || g_str_equal(state, "failed"))
        terminal_note("%s had already %s.", id, state);
    else
        terminal_note("%s %s.", action->done, id);
    cJSON_AddItemToArray(answers, answer);
    return true;
}

bool selection_act(struct invocation *invocation, const struct selection_action *action, struct error *error)
{
    g_auto(GStrv) ids = choose(invocation, action, error);
    g_autoptr(cJSON) list = cJSON_CreateObject();
    cJSON *answers = cJSON_AddArrayToObject(list, "items");
    bool going = ids != NULL;
    for (char **batch = ids; going && *batch;) {
        struct client_call *calls[BATCH];
        int count = 0;
        for (; count < BATCH && batch[count]; count++)
            calls[count] = start(invocation->client, action, batch[count]);
        for (int index = 0; index < count; index++, batch++) {
            going = going && finish(invocation, action, calls[index], *batch, answers, error);
            client_call_free(calls[index]);
        }
    }
    const cJSON *shown = invocation->operand_count - action->own_operands == 1 ? answers->child : list;
    if (going && shown)
        view_json(invocation, shown);
    return going;
}
