#include "cli/remote.h"

#include "api/handler/auth.h"
#include "base/client/servers.h"
#include "base/clock.h"
#include "base/listening.h"
#include "cli/flags/input.h"
#include "cli/text/terminal.h"

#include <inttypes.h>
#include <string.h>

enum { PAGE_MAX = 10000, CREATE_PATIENCE_MS = 20000 };

const struct flag_group remote_flags = {
    "Connection flags",
    (const struct flag[]){
        {"server", "URL[,URL...]", "The server, or its replicas", .fallback = "http://" REMOTE_DEFAULT_ADDRESS,
         .from_environment = true},
        {"token", "TOKEN", "The access token; a server that you run on this machine needs none", .secret = true,
         .from_environment = true},
        {"token-file", "FILE", "A file that holds the token", .from_environment = true},
        {"ca-cert", "FILE", "The authority that signed the server's certificate", .from_environment = true},
        {0},
    },
};

static char *default_data_dir(void)
{
    return g_build_filename(g_get_home_dir(), ".local", "state", "berth", "server", NULL);
}

char *remote_data_dir(const struct invocation *invocation)
{
    const char *named = invocation_text(invocation, "data-dir");
    return named ? g_strdup(named) : default_data_dir();
}

bool remote_is_local(const struct invocation *invocation)
{
    struct error ignored;
    const char *list = invocation_text(invocation, "server");
    g_autoptr(GArray) servers = list ? servers_parse(list, &ignored) : NULL;
    for (guint index = 0; servers && index < servers->len; index++)
        if (!g_array_index(servers, struct server_address, index).is_loopback)
            return false;
    return servers != NULL;
}

static bool read_token(const char *path, char **token, struct error *error)
{
    g_autofree char *text = input_read(path, error);
    if (!text)
        return false;
    if (!g_strstrip(text)[0])
        return error_invalid(error, NULL, "the token file %s is empty", path);
    *token = g_steal_pointer(&text);
    return true;
}

/* The data directory in which the file is a server's own admin token; NULL for any other file, such as a copy. */
static char *data_dir_of(const char *token_path)
{
    g_autofree char *real = realpath(token_path, NULL);
    g_autofree char *folder = real && g_str_has_suffix(real, "/" ADMIN_TOKEN_FILE) ? g_path_get_dirname(real) : NULL;
    return folder && listening_was_published(folder) ? g_steal_pointer(&folder) : NULL;
}

void remote_token_clear(struct remote_token *token)
{
    g_clear_pointer(&token->text, g_free);
    g_clear_pointer(&token->data_dir, g_free);
}

bool remote_token(const struct invocation *invocation, struct remote_token *token, struct error *error)
{
    const struct setting *given = invocation_setting(invocation, "token");
    const struct setting *file = invocation_setting(invocation, "token-file");
    if (given && file && given->source == SETTING_FROM_FLAG && file->source == SETTING_FROM_FLAG)
        return flag_misuse(error, "give --token or --token-file, not both");
    if (file && (!given || file->source == SETTING_FROM_FLAG)) {
        token->data_dir = data_dir_of(file->text);
        return read_token(file->text, &token->text, error);
    }
    if (given) {
        token->text = g_strstrip(g_strdup(given->text));
        return true;
    }
    g_autofree char *data_dir = default_data_dir(), *own = g_build_filename(data_dir, ADMIN_TOKEN_FILE, NULL);
    if (!remote_is_local(invocation) || !g_file_test(own, G_FILE_TEST_EXISTS))
        return true;
    token->data_dir = g_steal_pointer(&data_dir);
    return read_token(own, &token->text, error);
}

struct client_config remote_client_config(const struct invocation *invocation, const struct remote_token *token)
{
    return (struct client_config){invocation_text(invocation, "server"), token->text,
                                  invocation_text(invocation, "ca-cert"), token->data_dir};
}

struct client *remote_client(struct invocation *invocation, struct error *error)
{
    __attribute__((cleanup(remote_token_clear))) struct remote_token token = {0};
    if (!invocation->client && remote_token(invocation, &token, error)) {
        struct client_config config = remote_client_config(invocation, &token);
        invocation->client = client_new(&config, error);
    }
    return invocation->client;
}

char *remote_path(const char *collection, const char *name, const char *rest)
{
    g_autofree char *escaped = g_uri_escape_string(name, "@", FALSE);
    return g_strconcat("/v1/", collection, "/", escaped, rest, NULL);
}

void remote_query(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, ",", FALSE);
}

void remote_query_flags(GString *path, const struct invocation *invocation, const struct flag *flags)
{
    for (; flags->name; flags++) {
        g_auto(GStrv) values = invocation_texts(invocation, flags->name);
        for (char **value = values; flags->field && *value; value++)
            remote_query(path, flags->field, *value);
    }
}

bool remote_is_task_id(const char *id)
{
    const char *dot = strrchr(id, '.');
    return dot && g_ascii_isdigit(dot[1]);
}

/* A failure is left for the command's own request to meet. */
void remote_resolve_numbers(struct invocation *invocation, int count)
{
    for (char **id = invocation->operands; id < invocation->operands + count; id++) {
        guint64 number;
        struct error error;
        if (!g_ascii_string_to_unsigned(*id, 10, 1, INT64_MAX, &number, NULL))
            continue;
        g_autofree char *job_path = remote_path("jobs", *id, NULL), *task_path = remote_path("tasks", *id, NULL);
        g_autoptr(cJSON) job = remote_get(invocation, job_path, &error);
        if (!job && error.kind != ERROR_NOT_FOUND)
            return;
        bool is_task = job && json_get_integer(job, "number", 0) != (int64_t)number;
        g_autoptr(cJSON) task = is_task ? remote_get(invocation, task_path, &error) : NULL;
        if (task)
            *id = (char *)g_intern_string(json_get_text(task, "id", ""));
    }
}

bool remote_job_has_ended(const cJSON *job)
{
    const char *state = json_get_text(job, "state", "");
    return !g_str_equal(state, "pending") && !g_str_equal(state, "running");
}

/* A job's flags reach each job of an array, and those of a schedule. A variable only fills gaps, so it is at fault only
 * if the server quotes it. */
static void blame_flag(const struct invocation *invocation, struct error *error)
{
    g_autoptr(GRegex) holder = g_regex_new("^(job)?(\\[\\d+\\])?\\.", 0, 0, NULL);
    g_autofree char *field = g_regex_replace_literal(holder, error->field, -1, 0, "", 0, NULL);
    for (guint index = 0; index < invocation->settings->len; index++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, index);
        g_autofree char *named = g_strdelimit(g_strdup(setting->flag->name), "-", '_');
        bool was_sent = setting->source == SETTING_FROM_FLAG || strstr(error->message, setting->text);
        if (was_sent && g_strcmp0(setting->flag->field ? setting->flag->field : named, field) == 0) {
            invocation_blame(setting, error);
            return;
        }
    }
}

cJSON *remote_call(struct invocation *invocation, const struct client_request *request, struct error *error)
{
    cJSON *answer = NULL;
    if (remote_client(invocation, error) && !client_send(invocation->client, request, &answer, error))
        blame_flag(invocation, error);
    return answer;
}

cJSON *remote_send(struct invocation *invocation, const char *method, const char *path, const cJSON *body,
                   struct error *error)
{
    return remote_call(invocation, &(struct client_request){.method = method, .path = path, .json = body}, error);
}

cJSON *remote_get(struct invocation *invocation, const char *path, struct error *error)
{
    return remote_send(invocation, "GET", path, NULL, error);
}

bool remote_wait_to_retry(const struct error *error, bool *is_away)
{
    if (error->kind != ERROR_UNAVAILABLE)
        return false;
    if (!*is_away)
        terminal_note("berth: %s; still waiting", error->message);
    *is_away = true;
    g_usleep(REMOTE_RETRY_MS * G_TIME_SPAN_MILLISECOND);
    return true;
}

/* Only a server that is there, and says that it cannot tell, is worth waiting for. */
static bool is_in_doubt(const struct error *error)
{
    return error->kind == ERROR_UNAVAILABLE && !g_str_equal(error->code, CLIENT_UNREACHABLE) &&
           !g_str_equal(error->code, CLIENT_UNTRUSTED) && !g_str_equal(error->code, CLIENT_INTERRUPTED);
}

cJSON *remote_create(struct invocation *invocation, const char *path, const cJSON *body, struct error *error)
{
    g_autofree char *key = g_uuid_string_random();
    struct client_request request = {.method = "POST", .path = path, .json = body, .idempotency_key = key};
    int64_t deadline_ms = clock_monotonic_ms() + CREATE_PATIENCE_MS;
    for (int tries = 0;; tries++) {
        cJSON *answer = remote_call(invocation, &request, error);
        bool may_mend = !answer && (is_in_doubt(error) || (tries > 0 && g_str_equal(error->code, CLIENT_UNREACHABLE)));
        if (!may_mend || clock_monotonic_ms() >= deadline_ms)
            return answer;
        if (tries == 0)
            terminal_note("berth: %s; trying again", error->message);
        if (!client_wait(invocation->client, NULL, 0, REMOTE_RETRY_MS))
            return NULL;
    }
}

cJSON *remote_list(struct invocation *invocation, const char *path, int64_t most, struct error *error)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    g_autoptr(cJSON) page = NULL;
    do {
        g_autoptr(GString) paged = g_string_new(path);
        g_autofree char *limit = g_strdup_printf("%" PRId64, MIN(most, PAGE_MAX));
        remote_query(paged, "limit", limit);
        remote_query(paged, "after", json_get_text(page, "next", NULL));
        cJSON_Delete(page);
        page = remote_get(invocation, paged->str, error);
        if (!page)
            return NULL;
        cJSON *found = cJSON_GetObjectItemCaseSensitive(page, "items");
        for (; json_first(found); most--)
            cJSON_AddItemToArray(items, cJSON_DetachItemViaPointer(found, found->child));
    } while (most > 0 && json_get(page, "next"));
    if (cJSON_ReplaceItemInObjectCaseSensitive(page, "items", items))
        items = NULL;
    return g_steal_pointer(&page);
}
