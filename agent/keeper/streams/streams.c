#include "agent/keeper/streams/streams.h"

#include "agent/channel/channel.h"
#include "agent/keeper/streams/kinds.h"
#include "base/clock.h"
#include "base/json/write.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

enum { LEFT_PATIENCE_MS = 30000, END_EVERY_MS = 500, KEY_MAX = 64, MESSAGES_PER_TURN = 2 * STREAM_WINDOW };

struct streams {
    struct record_table *records;
    struct supervisor *supervisor;
    int listener;
    struct list all; /* a path that has yet to bring its greeting is a stream without a kind */
};

struct streams *streams_new(struct record_table *records, struct supervisor *supervisor, struct error *error)
{
    int listener = channel_listen(STREAM_SOCKET_NAME, SOCK_SEQPACKET, error);
    if (listener < 0)
        return NULL;
    struct streams *streams = g_new(struct streams, 1);
    *streams = (struct streams){records, supervisor, listener};
    list_init(&streams->all);
    return streams;
}

/* ---- A stream's end */

static void lose_path(struct stream *stream)
{
    if (stream->path < 0)
        return;
    close(g_steal_fd(&stream->path));
    int64_t patience_ms = stream->waits_for_client ? LEFT_PATIENCE_MS : 0;
    int64_t outage_ms = stream->outlasts_outages ? STREAM_LONG_OUTAGE_MS : STREAM_OUTAGE_MS;
    stream->give_up_at_ms =
        stream->kind ? clock_monotonic_ms() + (stream->client_has_left ? patience_ms : outage_ms) : 0;
}

static void close_stream(struct stream *stream)
{
    lose_path(stream);
    if (!stream->is_closed && !stream->result && stream->kind && stream->kind->stop)
        stream->kind->stop(stream);
    stream->is_closed = true;
}

static void refuse(struct stream *stream, const struct error *error)
{
    g_autoptr(GBytes) control = stream_control_print(stream_control_of_error(error));
    send(stream->path, g_bytes_get_data(control, NULL), g_bytes_get_size(control), MSG_NOSIGNAL);
    close_stream(stream);
}

static void free_stream(struct stream *stream)
{
    lose_path(stream);
    if (stream->kind && stream->kind->release)
        stream->kind->release(stream);
    if (stream->terminal >= 0)
        close(stream->terminal);
    flow_release(&stream->flow);
    list_remove(&stream->link);
    cJSON_Delete(stream->notice);
    cJSON_Delete(stream->result);
    g_free(stream->key);
    g_free(stream);
}

void streams_free(struct streams *streams)
{
    if (!streams)
        return;
    LIST_EACH(struct stream, stream, &streams->all, link)
        free_stream(stream);
    unlink(STREAM_SOCKET_NAME);
    close(streams->listener);
    g_free(streams);
}

/* ---- A new path */

static void accept_path(struct streams *streams)
{
    int path = accept4(streams->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (path < 0)
        return;
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){streams->records, streams->supervisor, .terminal = -1, .path = path};
    flow_init(&stream->flow, true);
    list_append(&streams->all, &stream->link);
}

static void answer_greeting(struct stream *stream)
{
    cJSON *counts = json_object();
    flow_greet(&stream->flow, counts);
    flow_say(&stream->flow, stream_control("opened", counts));
    stream->has_sent_result = stream->client_has_left = false;
}

static bool start(struct stream *stream, const struct stream_kind *kind, const cJSON *greeting, struct error *error)
{
    if (json_get_bool(greeting, "resume"))
        return error_set(error, ERROR_GONE, "the stream was cut off, and the task's node no longer has it");
    if (!kind->open(stream, greeting, error)) {
        if (kind->release)
            kind->release(stream);
        return false;
    }
    stream->kind = kind;
    stream->key = g_strdup(json_get_text(greeting, "key", NULL));
    answer_greeting(stream);
    return true;
}

static bool resume(struct stream *stream, struct stream *newcomer, const cJSON *greeting, struct error *error)
{
    if (!flow_resume(&stream->flow, greeting, error))
        return false;
    lose_path(stream);
    stream->path = g_steal_fd(&newcomer->path);
    stream_resize(stream, json_get(greeting, "terminal"));
    answer_greeting(stream);
    return true;
}

static bool take_greeting(struct streams *streams, struct stream *newcomer, const cJSON *greeting, struct error *error)
{
    const struct stream_kind *kind = stream_kind_find(json_get_text(newcomer->notice, "kind", ""), error);
    const char *key = json_get_text(greeting, "key", NULL);
    if (!kind)
        return false;
    if (key && strlen(key) > KEY_MAX)
        return error_invalid(error, "key", "a key is at most %d bytes", KEY_MAX);
    LIST_EACH(struct stream, stream, &streams->all, link)
        if (key && stream->kind == kind && !stream->is_closed && g_strcmp0(stream->key, key) == 0 &&
            g_str_equal(stream->attempt, newcomer->attempt))
            return resume(stream, newcomer, greeting, error);
    return start(newcomer, kind, greeting, error);
}

/* ---- Messages */

static void obey(struct stream *stream, const cJSON *control)
{
    int64_t signal_number = json_get_integer(control, "signal", 0);
    if (signal_number > 0 && signal_number < NSIG && stream->kind && stream->kind->signal)
        stream->kind->signal(stream, (int)signal_number);
    stream_resize(stream, json_get(control, "terminal"));
    stream->client_has_left = json_get_bool(control, "left");
    if (json_get_bool(control, "close"))
        close_stream(stream);
}

static bool take_message(struct streams *streams, struct stream *stream, struct bytes message, struct error *error)
{
    g_autoptr(cJSON) control = NULL;
    if (!stream->kind && !stream_is_control(message))
        return error_set(error, ERROR_MALFORMED, "a stream begins with a greeting, which is a JSON object");
    if (!flow_take(&stream->flow, message, &control, error))
        return false;
    if (!stream->notice) {
        stream->notice = g_steal_pointer(&control);
        stream->attempt = json_get_text(stream->notice, "attempt", "");
    } else if (!stream->kind && !json_get(control, "left") && !json_get(control, "close")) {
        return take_greeting(streams, stream, control, error);
    } else if (control) {
        obey(stream, control);
    }
    return true;
}

static void receive(struct streams *streams, struct stream *stream)
{
    char message[STREAM_MESSAGE_MAX];
    for (int count = 0; count < MESSAGES_PER_TURN && stream->path >= 0; count++) {
        ssize_t length = recv(stream->path, message, sizeof message, 0);
        struct error error;
        if (length < 0 && errno == EAGAIN)
            return;
        /* An agent that hangs up with input unread resets the connection, yet its last words follow. */
        if (length <= 0 && (length == 0 || errno != ECONNRESET))
            lose_path(stream);
        else if (length > 0 && !take_message(streams, stream, (struct bytes){message, (size_t)length}, &error))
            refuse(stream, &error);
    }
}

/* A failure is left for a read to find. */
static void transmit(struct stream *stream)
{
    for (GBytes *next; stream->path >= 0 && (next = flow_peek(&stream->flow)); flow_pop(&stream->flow))
        if (send(stream->path, g_bytes_get_data(next, NULL), g_bytes_get_size(next), MSG_NOSIGNAL) < 0)
            return;
}

static void send_result(struct stream *stream)
{
    struct error error;
    errno = stream->flow.read_failure;
    bool is_whole = errno == 0 || error_system(&error, "the node cannot read the output");
    flow_say(&stream->flow,
             is_whole ? stream_control("end", cJSON_Duplicate(stream->result, true)) : stream_control_of_error(&error));
    stream->has_sent_result = true;
    transmit(stream);
}

/* ---- The loop */

void streams_prepare_poll(struct streams *streams, GArray *fds)
{
    unsigned first = fds->len;
    g_array_append_vals(fds, &(struct pollfd){streams->listener, POLLIN}, 1);
    LIST_EACH(struct stream, stream, &streams->all, link) {
        struct pollfd own[1 + STREAM_CHANNELS] = {
            {stream->path, (short)(flow_peek(&stream->flow) ? POLLIN | POLLOUT : POLLIN)}};
        flow_prepare_poll(&stream->flow, own + 1);
        stream->poll_index = fds->len - first;
        g_array_append_vals(fds, own, G_N_ELEMENTS(own));
    }
}

void streams_move(struct streams *streams, const struct pollfd *fds)
{
    LIST_EACH(struct stream, stream, &streams->all, link) {
        const struct pollfd *own = fds + stream->poll_index;
        flow_move(&stream->flow, own + 1);
        if (own->revents & ~POLLOUT)
            receive(streams, stream);
    }
    if (fds->revents)
        accept_path(streams);
}

/* A terminal's input has no lasting end. A Ctrl-D ends only one read, only hands over a line that is unfinished, and is
 * lost if a shell changes the modes before it reads. So it is typed again and again. Returns when that is next due. */
static int64_t repeat_end(struct stream *stream, int64_t now_ms)
{
    if (stream->terminal < 0 || stream->result || !stream->flow.has_received_end ||
        !flow_has_written_all(&stream->flow))
        return INT64_MAX;
    if (stream->end_due_ms <= now_ms) {
        G_GNUC_UNUSED ssize_t typed = stream->end_due_ms ? write(stream->terminal, &(char){CEOF}, 1) : 0;
        stream->end_due_ms = now_ms + END_EVERY_MS;
    }
    return stream->end_due_ms;
}

static void advance(struct stream *stream, int64_t now_ms)
{
    const struct stream_kind *kind = stream->kind;
    if (kind && kind->watch && !stream->result)
        kind->watch(stream);
    transmit(stream);
    if (stream->result && !stream->has_sent_result && flow_has_sent_all(&stream->flow))
        send_result(stream);
    if (stream->path < 0 && stream->give_up_at_ms <= now_ms)
        close_stream(stream);
    /* What a closed stream's process writes is dropped, so that it does not wait for ever on its way out. */
    if (stream->is_closed)
        flow_drop_outgoing(&stream->flow);
}

int64_t streams_advance(struct streams *streams, int64_t now_ms)
{
    int64_t due_ms = INT64_MAX;
    LIST_EACH(struct stream, stream, &streams->all, link) {
        bool was_closed = stream->is_closed;
        advance(stream, now_ms);
        int64_t end_due_ms = repeat_end(stream, now_ms);
        due_ms = MIN(due_ms, end_due_ms);
        /* Closing it may have given the supervisor work. */
        if (stream->is_closed && !was_closed)
            due_ms = 0;
        if (stream->is_closed && (stream->result || !stream->kind || !stream->kind->stop))
            free_stream(stream);
        else if (stream->path < 0 && !stream->is_closed)
            due_ms = MIN(due_ms, stream->give_up_at_ms);
    }
    return due_ms;
}
