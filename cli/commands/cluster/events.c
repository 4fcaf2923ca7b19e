#include "cli/text/terminal.h"
#include "cli/view/view.h"

#include <string.h>

/* A stream of server-sent events, read line by line. */
struct event_reader {
    const struct invocation *invocation;
    GString *unread;
    char *kind, *id; /* of the event being read */
    char *last_id;   /* of the last that was whole */
    bool was_heard, is_away;
};

static void show_event(const struct event_reader *reader, const char *data)
{
    g_autoptr(cJSON) event = cJSON_Parse(data);
    const char *wanted = invocation_text(reader->invocation, "kind"), *kind = reader->kind ? reader->kind : "";
    if (!cJSON_IsObject(event) || (wanted && !g_str_equal(wanted, kind) && !g_str_equal(kind, "reset")))
        return;
    cJSON_AddStringToObject(event, "event", kind);
    if (view_json(reader->invocation, event))
        return;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(json_get_time(event, "at", 0) / 1000);
    g_autofree char *clock = time ? g_date_time_format(time, "%T") : g_strdup("");
    g_autoptr(GString) detail = g_string_new(NULL), outcome = g_string_new(NULL);
    if (json_get(event, "node"))
        g_string_append_printf(detail, " on %s", json_get_text(event, "node", ""));
    cell_outcome(outcome, event);
    cell_counts(outcome, json_get(event, "tasks"));
    if (outcome->len)
        g_string_append_printf(detail, " (%s)", outcome->str);
    view_line("%s  %-4s  %s  %s%s", clock, kind, json_get_text(event, "id", json_get_text(event, "name", "")),
              json_get_text(event, "state", json_get_text(event, "message", "")), detail->str);
}

static void read_line(struct event_reader *reader, char *line)
{
    char *value = strchr(g_strchomp(line), ':');
    if (!line[0]) {
        g_clear_pointer(&reader->kind, g_free);
        if (reader->id) {
            g_free(reader->last_id);
            reader->last_id = g_steal_pointer(&reader->id);
        }
    } else if (g_str_has_prefix(line, "event:")) {
        g_free(reader->kind);
        reader->kind = g_strdup(g_strchug(value + 1));
    } else if (g_str_has_prefix(line, "id:")) {
        g_free(reader->id);
        reader->id = g_strdup(g_strchug(value + 1));
    } else if (g_str_has_prefix(line, "data:")) {
        show_event(reader, value + 1);
    }
}

static bool receive(void *context, struct bytes data)
{
    struct event_reader *reader = context;
    reader->was_heard = true;
    reader->is_away = false;
    char *line = g_string_append_len(reader->unread, data.data, (gssize)data.length)->str;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        read_line(reader, line);
    }
    g_string_erase(reader->unread, 0, line - reader->unread->str);
    return fflush(stdout) == 0;
}

/* Returns whether to connect again. */
static bool read_stream(struct event_reader *reader, struct error *error)
{
    g_autofree char *header = reader->last_id ? g_strconcat("Last-Event-ID: ", reader->last_id, NULL) : NULL;
    struct client_request request = {
        .path = "/v1/events", .header = header, .timeout_ms = CLIENT_NO_TIMEOUT, .on_data = receive, .context = reader};
    g_string_truncate(reader->unread, 0);
    g_clear_pointer(&reader->id, g_free);
    if (client_send(reader->invocation->client, &request, NULL, error))
        return !ferror(stdout) || error_system(error, "cannot write the output");
    if (!reader->was_heard || error->kind != ERROR_UNAVAILABLE)
        return false;
    if (!reader->is_away)
        terminal_note("berth: %s; trying again", error->message);
    reader->is_away = true;
    return true;
}

static bool follow_events(struct invocation *invocation, struct error *error)
{
    if (!remote_client(invocation, error))
        return false;
    g_autoptr(GString) unread = g_string_new(NULL);
    struct event_reader reader = {invocation, unread};
    while (read_stream(&reader, error))
        g_usleep(REMOTE_RETRY_MS * G_TIME_SPAN_MILLISECOND);
    g_free(reader.kind);
    g_free(reader.id);
    g_free(reader.last_id);
    return false;
}

const struct command command_events = {
    .name = "events",
    .summary = "Print the changes of jobs, tasks and nodes as they happen",
    .details = "It runs until you stop it, and resumes where it was after an outage.",
    .examples = "berth events --kind node\nberth events --json | jq 'select(.state == \"failed\")'",
    .flags =
        (const struct flag[]){
            {"kind", "KIND", "Only those of one kind", .choices = (const char *const[]){"job", "task", "node", NULL}},
            {0},
        },
    .groups = {&view_flags, &remote_flags},
    .run = follow_events,
};
