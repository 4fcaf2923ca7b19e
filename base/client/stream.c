#include "base/client/stream.h"

#include "base/client/socket.h"
#include "base/clock.h"
#include "base/json/write.h"
#include "base/stream/flow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAUSE_LEAST_MS = 5, PAUSE_MOST_MS = 500, FIRST_PATIENCE_MS = 5000, QUIET_OUTAGE_MS = 2000 };

struct session {
    struct client *client;
    struct client_stream *stream;
    char *path, *key;
    struct flow flow;
    struct client_socket *socket; /* NULL while the path is broken */

    bool may_exist;  /* the node may have acted on a greeting, so another must not start the same again */
    bool was_opened; /* the node has answered one */
    bool is_open;    /* it has answered on this socket */
    cJSON *result;
    bool is_refused; /* by the node or the server, with this: */
    struct error refusal;
};

/* A write to a pipe or a terminal could block, and O_NONBLOCK would reach all who share it. So it is opened anew. */
static int own_descriptor(int fd, bool is_written)
{
    struct stat file;
    if (is_written && fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || isatty(fd))) {
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
        int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (own >= 0)
            return own;
    }
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static bool take_descriptors(struct session *session, struct error *error)
{
    const struct client_stream *stream = session->stream;
    session->flow.is_socket = stream->is_socket;
    for (int channel = 0; channel < STREAM_CHANNELS; channel++)
        if (stream->fds[channel] >= 0 &&
            (session->flow.fds[channel] = own_descriptor(stream->fds[channel], channel != STREAM_INPUT)) < 0)
            return error_system(error, "cannot use the %s", channel == STREAM_INPUT ? "input" : "output");
    return true;
}

static cJSON *measure_terminal(const struct client_stream *stream)
{
    struct winsize size = {0};
    for (int channel = 0; channel < STREAM_CHANNELS && size.ws_row == 0; channel++)
        ioctl(stream->fds[channel], TIOCGWINSZ, &size);
    cJSON *terminal = stream_control("rows", json_integer(size.ws_row ? size.ws_row : 24));
    json_put(terminal, "columns", json_integer(size.ws_col ? size.ws_col : 80));
    json_put(terminal, "type", json_text(g_getenv("TERM")));
    return terminal;
}

static bool greet(struct session *session, struct error *error)
{
    const struct client_stream *stream = session->stream;
    cJSON *greeting = stream->parameters ? cJSON_Duplicate(stream->parameters, true) : json_object();
    json_put(greeting, "key", json_text(session->key));
    json_put(greeting, "resume", json_bool(session->may_exist));
    if (stream->has_terminal)
        json_put(greeting, "terminal", measure_terminal(stream));
    flow_greet(&session->flow, greeting);
    g_autoptr(GBytes) message = stream_control_print(greeting);
    if (g_bytes_get_size(message) > STREAM_DATA_MAX)
        return error_set(error, ERROR_TOO_LARGE, "the request is over %d KiB", STREAM_DATA_MAX >> 10);
    client_socket_send(session->socket, stream_bytes(message));
    /* A task is attached to only once, whatever is repeated. */
    session->may_exist |= !stream->waits_for_start;
    return true;
}

static bool obey(struct session *session, const cJSON *control, struct error *error)
{
    const cJSON *refusal = json_get(control, "error"), *opened = json_get(control, "opened");
    if (refusal) {
        error_set_code(error, ERROR_CONFLICT, g_intern_string(json_get_text(refusal, "code", "")), "%s",
                       json_get_text(refusal, "message", ""));
        if (json_get_text(refusal, "field", NULL))
            error_within(error, "%s", json_get_text(refusal, "field", NULL));
        return false;
    }
    if (opened && !session->is_open) {
        if (!flow_resume(&session->flow, opened, error))
            return false;
        session->is_open = session->was_opened = session->may_exist = true;
        if (session->stream->on_change)
            session->stream->on_change(session->stream->context, NULL);
    }
    if (json_get(control, "end") && !session->result)
        session->result = cJSON_Duplicate(json_get(control, "end"), true);
    return true;
}

static void receive(void *context, struct bytes message)
{
    struct session *session = context;
    g_autoptr(cJSON) control = NULL;
    if (!session->is_refused)
        session->is_refused = !flow_take(&session->flow, message, &control, &session->refusal) ||
                              !obey(session, control, &session->refusal);
}

static void take_interruption(struct session *session)
{
    int signal_number = atomic_exchange(&session->stream->signal, 0);
    if (signal_number)
        flow_say(&session->flow, stream_control("signal", json_integer(signal_number)));
    if (session->stream->has_terminal)
        flow_say(&session->flow, stream_control("terminal", measure_terminal(session->stream)));
}

static bool check_own_end(const struct session *session, struct error *error)
{
    const struct flow *flow = &session->flow;
    if (session->stream->must_close)
        return error_set_code(error, ERROR_SYSTEM, CLIENT_INTERRUPTED, "interrupted");
    errno = flow->write_failure ? flow->write_failure : flow->read_failure;
    if (flow->write_failure == EPIPE)
        return error_set_code(error, ERROR_SYSTEM, CLIENT_STREAM_UNREAD, "nobody reads the output");
    return errno == 0 || error_system(error, flow->write_failure ? "cannot write the output" : "cannot read the input");
}

/* One turn of the loop. Without a socket, it only writes what has come. */
static bool move(struct session *session, struct error *error)
{
    struct flow *flow = &session->flow;
    struct client_socket *socket = session->socket;
    for (GBytes *next; session->is_open && !client_socket_is_behind(socket) && (next = flow_peek(flow)); flow_pop(flow))
        client_socket_send(socket, stream_bytes(next));
    struct pollfd fds[STREAM_CHANNELS + 1];
    flow_prepare_poll(flow, fds);
    if (!session->is_open)
        fds[STREAM_INPUT].fd = -1;
    fds[STREAM_CHANNELS] = socket ? client_socket_pollfd(socket) : (struct pollfd){.fd = -1};
    if (!client_wait(session->client, fds, G_N_ELEMENTS(fds), CLIENT_SOCKET_WAIT_MS))
        take_interruption(session);
    flow_move(flow, fds);
    return (!socket || client_socket_move(socket, error)) && check_own_end(session, error);
}

/* Uses one socket, until the node has said how the stream ends or there is a failure. */
static bool converse(struct session *session, struct error *error)
{
    session->is_open = session->is_refused = false;
    session->socket = client_socket_open(session->client, session->path, NULL, receive, session, error);
    bool goes_on = session->socket && greet(session, error);
    while (goes_on && !session->result && !session->is_refused)
        goes_on = move(session, error);
    if (session->is_refused)
        *error = session->refusal;
    if (session->socket && (session->result || error->kind != ERROR_UNAVAILABLE)) {
        g_autoptr(GBytes) farewell = stream_control_print(stream_control("close", json_bool(true)));
        client_socket_send(session->socket, stream_bytes(farewell));
    }
    g_clear_pointer(&session->socket, client_socket_close);
    return session->result != NULL;
}

static bool is_worth_repeating(const struct session *session, const struct error *error, int64_t outage_ms)
{
    bool waits = session->stream->waits_for_start && !session->was_opened;
    if (g_str_equal(error->code, STREAM_NOT_STARTED))
        return waits || session->is_refused || error->kind == ERROR_UNAVAILABLE;
    if (error->kind != ERROR_UNAVAILABLE || g_str_equal(error->code, CLIENT_UNTRUSTED))
        return false;
    if (session->was_opened || waits)
        return waits || outage_ms < (session->stream->outlasts_outages ? STREAM_LONG_OUTAGE_MS : STREAM_OUTAGE_MS);
    return !g_str_equal(error->code, CLIENT_UNREACHABLE) && !g_str_equal(error->code, "node_unreachable") &&
           outage_ms < FIRST_PATIENCE_MS;
}

static bool converse_to_end(struct session *session, struct error *error)
{
    struct client_stream *stream = session->stream;
    int64_t broken_at_ms = clock_monotonic_ms(), pause_ms = PAUSE_LEAST_MS;
    for (bool has_told = false; !converse(session, error); pause_ms = MIN(2 * pause_ms, PAUSE_MOST_MS)) {
        if (session->is_open) {
            broken_at_ms = clock_monotonic_ms();
            pause_ms = PAUSE_LEAST_MS;
            has_told = false;
        }
        int64_t outage_ms = clock_monotonic_ms() - broken_at_ms;
        if (!check_own_end(session, error) || !is_worth_repeating(session, error, outage_ms))
            return false;
        if (session->was_opened && !has_told && (has_told = outage_ms >= QUIET_OUTAGE_MS) && stream->on_change)
            stream->on_change(stream->context, error);
        if (session->is_refused)
            session->may_exist = session->was_opened;
        if (error->kind == ERROR_UNAVAILABLE)
            client_move_on(session->client);
        client_wait(session->client, NULL, 0, pause_ms);
        if (!check_own_end(session, error))
            return false;
    }
    return true;
}

static bool write_rest(struct session *session, struct error *error)
{
    session->is_open = false;
    while (!flow_has_written_all(&session->flow))
        if (!move(session, error))
            return false;
    return !session->flow.write_failure || check_own_end(session, error);
}

cJSON *client_stream_run(struct client *client, struct client_stream *stream, struct error *error)
{
    g_autofree char *task = g_uri_escape_string(stream->task, NULL, FALSE), *key = g_uuid_string_random();
    g_autofree char *path = g_strconcat("/v1/tasks/", task, "/streams/", stream->kind, NULL);
    struct session session = {client, stream, path, key};
    flow_init(&session.flow, false);
    if (!take_descriptors(&session, error) || !converse_to_end(&session, error) || !write_rest(&session, error))
        g_clear_pointer(&session.result, cJSON_Delete);
    flow_release(&session.flow);
    return session.result;
}
