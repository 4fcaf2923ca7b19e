/* The task's own input, or its terminal, for a job that has `stdin`. Such a task is launched only once its client has
 * attached, so it misses no input and its terminal has the right size from the start. It is stopped if that client goes
 * away before the end of the input, which must never look complete. */
#include "agent/keeper/stages/execution.h"
#include "agent/keeper/streams/stream.h"

static void watch_attempt(struct stream *stream)
{
    const struct attempt_record *record = stream_record(stream);
    if (!record || !attempt_record_is_live(record))
        stream_set_status(stream, record ? &record->status : &(struct task_status){REASON_LOST, NO_EXIT_CODE});
}

static bool open_attach(struct stream *stream, const cJSON *greeting, struct error *error)
{
    /* One that has ended already, as when its user has no account here, still tells its client why. */
    const struct attempt_record *record = stream_record(stream);
    if (record && !attempt_record_is_live(record))
        return true;
    struct execution *execution = stream_execution(stream, error);
    if (!execution)
        return false;
    struct task_spec *spec = execution->spec;
    if (!supervisor_awaits_client(execution))
        return error_set(error, ERROR_CONFLICT, "%s",
                         !spec->input ? "the task takes no input, as its job has no `stdin`"
                                      : "the task's input belongs to another client");
    const cJSON *terminal = json_get(greeting, "terminal");
    struct child_streams ends = CHILD_NO_STREAMS;
    ends.is_terminal = g_str_equal(spec->input, "terminal");
    if (ends.is_terminal ? !stream_open_terminal(stream, terminal, spec, &ends.fds[STREAM_INPUT], error)
                         : !stream_open_pipe(stream, STREAM_INPUT, spec, &ends.fds[STREAM_INPUT], error)) {
        child_streams_close(&ends);
        return false;
    }
    if (ends.is_terminal && json_get_text(terminal, "type", NULL))
        task_spec_add_variable(spec, "TERM", json_get_text(terminal, "type", NULL));
    stream->waits_for_client = true;
    supervisor_attach(stream->supervisor, execution, ends);
    return true;
}

static void stop_attempt(struct stream *stream)
{
    struct error ended;
    struct execution *execution = stream_execution(stream, &ended);
    bool has_whole_input = stream->terminal < 0 && stream->flow.has_received_end;
    if (execution && !has_whole_input)
        supervisor_abandon(stream->supervisor, execution);
}

const struct stream_kind stream_attach = {"attach", open_attach, watch_attempt, stop_attempt};
