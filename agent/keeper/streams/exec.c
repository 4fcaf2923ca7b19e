/* A command beside the task, on three pipes or on a terminal. */
#include "agent/keeper/streams/exec.h"

#include "agent/keeper/stages/beside.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

struct exec_request {
    const char **command;
    const cJSON *terminal, *env;
};

static const struct json_field FIELDS[] = {
    {"command", json_read_texts, JSON_AT(struct exec_request, command), .least = 1, .most = STREAM_DATA_MAX,
     .required = true},
    {"terminal", json_read_any, JSON_AT(struct exec_request, terminal)},
    {"env", json_read_any, JSON_AT(struct exec_request, env)},
    {0},
};

static bool open_ends(struct stream *stream, const cJSON *terminal, const struct task_spec *spec,
                      struct child_streams *ends, struct error *error)
{
    if ((ends->is_terminal = terminal != NULL))
        return stream_open_terminal(stream, terminal, spec, &ends->fds[STREAM_INPUT], error);
    for (enum stream_channel channel = 0; channel < STREAM_CHANNELS; channel++)
        if (!stream_open_pipe(stream, channel, spec, &ends->fds[channel], error))
            return false;
    return true;
}

static bool read_variables(const struct exec_request *request, GHashTable *variables, struct error *error)
{
    JSON_EACH(variable, request->env) {
        if (!variable->string || !*variable->string || strchr(variable->string, '=') || !cJSON_IsString(variable))
            return error_invalid(error, "env", "expected an object that gives variables' names a text each");
        g_hash_table_insert(variables, variable->string, variable->valuestring);
    }
    const char *type = json_get_text(request->terminal, "type", NULL);
    if (type)
        g_hash_table_insert(variables, (char *)"TERM", (char *)type);
    return true;
}

bool exec_start(struct stream *stream, struct execution *execution, char **command, const cJSON *terminal,
                GHashTable *variables, struct error *error)
{
    struct child_streams ends = CHILD_NO_STREAMS;
    if (open_ends(stream, terminal, execution->spec, &ends, error))
        stream->state = beside_start(execution, command, &ends, variables, error);
    child_streams_close(&ends);
    return stream->state != NULL;
}

static bool open_exec(struct stream *stream, const cJSON *greeting, struct error *error)
{
    struct exec_request request = {0};
    g_autoptr(GHashTable) variables = g_hash_table_new(text_hash, g_str_equal);
    struct execution *execution = stream_running_execution(stream, error);
    bool is_open = execution && json_read_known_fields(greeting, FIELDS, &request, error) &&
                   read_variables(&request, variables, error) &&
                   exec_start(stream, execution, (char **)request.command, request.terminal, variables, error);
    g_free(request.command);
    return is_open;
}

void exec_watch(struct stream *stream)
{
    const struct beside *beside = stream->state;
    if (beside->pid == 0)
        stream_set_status(stream, &beside->status);
}

void exec_stop(struct stream *stream)
{
    beside_kill(stream->state);
}

static void signal_process(struct stream *stream, int signal_number)
{
    beside_signal(stream->state, signal_number);
}

void exec_release(struct stream *stream)
{
    beside_free(stream->state);
}

const struct stream_kind stream_exec = {"exec", open_exec, exec_watch, exec_stop, signal_process, exec_release};
