/* An exchange goes ARRIVING, UPLOADING, SERVING, ANSWERED. Its connection is suspended while it is SERVING outside the
 * library's callback, and while its stream has nothing to send. The library ends no suspended connection, which is
 * why whoever serves an exchange can keep it.
 *
 * Suspending and resuming take four system calls, which is much for an answer that is a millisecond away. So such an
 * exchange lingers first: its connection stays with the library, which asks for the answer again on each of its runs.
 * The library does end a lingering connection if the client resets it. The exchange then outlives its connection, as
 * an orphan, until it is given its answer. */
#include "api/http/exchange.h"

#include "api/http/socket.h"

#include <assert.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    STREAM_BLOCK = 16 << 10,
    /* Refusing at the head closes the connection, and a client that is still sending then sees a reset and no answer.
     * So a body that is too large is read and dropped, up to this size. */
    DROPPED_BODY_MAX = 4 * HTTP_BODY_MAX,
    /* Each run of the library visits every lingering exchange, so these bound what lingering can cost. */
    LINGERING_MAX = 128,
    LINGERING_RUNS_MAX = 32,
};

enum exchange_stage { ARRIVING, UPLOADING, SERVING, ANSWERED };
enum stream_state { STREAM_OPEN, STREAM_WHOLE, STREAM_CUT };

struct stock_answer {
    unsigned status;
    struct MHD_Response *response;
    unsigned holders;
};

struct exchange {
    struct connection *connection; /* NULL in an orphan */
    enum exchange_stage stage;
    enum exchange_pace pace;
    unsigned runs_to_linger;
    const char *method; /* the library's, or in an orphan a copy */
    char *body;         /* all that was received, and a NUL; or NULL */
    size_t received, body_room;
    enum exchange_body body_fate;
    struct exchange_watcher watcher;

    struct stock_answer *answer;
    GString *stream;
    size_t stream_sent;
    enum stream_state stream_state;

    char uri[];
};

static void note_memory_use(struct exchange *exchange)
{
    struct connection *connection = exchange->connection;
    bool is_long_poll = exchange->stage == SERVING && exchange->watcher.on_hangup;
    memory_note_use(&connection->http->trimmer, &connection->memory, is_long_poll ? MEMORY_LONG_POLL : MEMORY_BUSY);
}

static void set_pace(struct exchange *exchange, enum exchange_pace pace)
{
    unsigned *counts = exchange->connection->http->exchanges;
    counts[exchange->pace]--;
    counts[pace]++;
    exchange->pace = pace;
}

static void suspend(struct exchange *exchange)
{
    set_pace(exchange, EXCHANGE_SUSPENDED);
    note_memory_use(exchange);
    MHD_suspend_connection(exchange->connection->handle);
}

static void await_answer(struct exchange *exchange)
{
    if (exchange->runs_to_linger == 0) {
        suspend(exchange);
        return;
    }
    exchange->runs_to_linger--;
    set_pace(exchange, EXCHANGE_LINGERING);
}

static void resume(struct exchange *exchange)
{
    if (exchange->pace == EXCHANGE_MOVING)
        return;
    if (exchange->pace == EXCHANGE_SUSPENDED)
        MHD_resume_connection(exchange->connection->handle);
    set_pace(exchange, EXCHANGE_MOVING);
    exchange->connection->http->has_resumed = true;
}

static void destroy(struct exchange *exchange)
{
    if (exchange->answer)
        stock_answer_release(exchange->answer);
    g_free(exchange->body);
    if (exchange->stream)
        g_string_free(exchange->stream, TRUE);
    if (!exchange->connection)
        g_free((char *)exchange->method);
    g_free(exchange);
}

void exchange_release(struct connection *connection)
{
    struct exchange *exchange = connection->exchange;
    if (!exchange)
        return;
    exchange_hang_up(exchange);
    if (exchange->stage >= SERVING)
        connection->http->serving--;
    connection->http->exchanges[exchange->pace]--;
    connection->exchange = NULL;
    if (exchange->pace == EXCHANGE_LINGERING) {
        exchange->connection = NULL;
        exchange->method = g_strdup(exchange->method);
    } else {
        destroy(exchange);
    }
}

void *exchange_on_uri(void *unused G_GNUC_UNUSED, const char *uri, struct MHD_Connection *handle)
{
    struct connection *connection = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange_release(connection);
    memory_begin_request(handle);
    size_t size = strlen(uri ? uri : "") + 1;
    connection->exchange = g_malloc(sizeof(struct exchange) + size);
    *connection->exchange = (struct exchange){.connection = connection};
    connection->http->exchanges[EXCHANGE_MOVING]++;
    memcpy(connection->exchange->uri, uri ? uri : "", size);
    return connection->exchange;
}

void exchange_on_done(void *unused G_GNUC_UNUSED, struct MHD_Connection *handle, void **state,
                      enum MHD_RequestTerminationCode how G_GNUC_UNUSED)
{
    struct exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    if (exchange->stream)
        MHD_set_connection_option(handle, MHD_CONNECTION_OPTION_TIMEOUT, HTTP_IDLE_TIMEOUT_S);
    note_memory_use(exchange);
    exchange_release(exchange->connection);
}

/* The library refuses a head that overflows its buffer, but closes the connection without a word if one just fills it.
 */
static enum MHD_Result refuse_without_library(const struct connection *connection)
{
    static const char answer[] = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                                 "Connection: close\r\nContent-Length: 0\r\n\r\n";
    socket_write(connection, (struct bytes){answer, strlen(answer)});
    return MHD_NO;
}

/* Returns whether the body is worth reading. */
static bool take_head(struct exchange *exchange, const char *method)
{
    exchange->method = method;
    exchange->stage = UPLOADING;
    memory_locate(&exchange->connection->memory, exchange->connection->handle, method);
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    guint64 announced = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    if (announced <= HTTP_BODY_MAX)
        return true;
    exchange->body_fate = EXCHANGE_BODY_TOO_LARGE;
    return announced <= DROPPED_BODY_MAX && !exchange_header(exchange, MHD_HTTP_HEADER_EXPECT);
}

static void take_body(struct exchange *exchange, const char *data, size_t size)
{
    const struct http_config *config = &exchange->connection->http->config;
    bool was_small = exchange->received <= HTTP_STRANGER_BODY_MAX;
    exchange->received += size;
    if (exchange->received > HTTP_BODY_MAX)
        exchange->body_fate = EXCHANGE_BODY_TOO_LARGE;
    if (exchange->body_fate == EXCHANGE_BODY_KEPT && was_small && exchange->received > HTTP_STRANGER_BODY_MAX &&
        !config->trusts(config->context, exchange))
        exchange->body_fate = EXCHANGE_BODY_UNTRUSTED;

    if (exchange->body_fate != EXCHANGE_BODY_KEPT) {
        g_clear_pointer(&exchange->body, g_free);
        return;
    }
    if (exchange->received >= exchange->body_room) {
        exchange->body_room = MAX(exchange->received + 1, 2 * exchange->body_room);
        exchange->body = g_realloc(exchange->body, exchange->body_room);
    }
    *(char *)mempcpy(exchange->body + exchange->received - size, data, size) = '\0';
}

enum MHD_Result exchange_on_step(void *unused G_GNUC_UNUSED, struct MHD_Connection *handle,
                                 const char *path G_GNUC_UNUSED, const char *method, const char *version G_GNUC_UNUSED,
                                 const char *data, size_t *size, void **state)
{
    struct exchange *exchange = *state;
    struct http *http = exchange->connection->http;
    if (exchange->stage == ARRIVING && !memory_fits_answer(handle))
        return refuse_without_library(exchange->connection);
    if (exchange->stage == ARRIVING && take_head(exchange, method))
        return MHD_YES;
    if (exchange->stage == UPLOADING && *size > 0) {
        take_body(exchange, data, *size);
        *size = 0;
        /* The library can send no answer in the middle of an upload. */
        return exchange->received <= DROPPED_BODY_MAX ? MHD_YES : MHD_NO;
    }
    if (exchange->stage == UPLOADING) {
        exchange->stage = SERVING;
        http->serving++;
        http->config.serve(http->config.context, exchange);
    }
    if (exchange->stage == SERVING) {
        await_answer(exchange);
        return MHD_YES;
    }
    if (!exchange->answer)
        return MHD_NO; /* it was upgraded, and has been closed */
    /* A stream's reader may be a pager, which takes nothing for hours. */
    if (exchange->stream)
        MHD_set_connection_option(handle, MHD_CONNECTION_OPTION_TIMEOUT, 0);
    return MHD_queue_response(handle, exchange->answer->status, exchange->answer->response);
}

const char *exchange_method(const struct exchange *exchange)
{
    return exchange->method;
}

const char *exchange_uri(const struct exchange *exchange)
{
    return exchange->uri;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection->handle, MHD_HEADER_KIND, name);
}

bool exchange_head_is_too_large(const struct exchange *exchange)
{
    struct MHD_Connection *handle = exchange->connection->handle;
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size > HTTP_HEAD_MAX;
}

struct bytes exchange_body(const struct exchange *exchange)
{
    return exchange->body ? (struct bytes){exchange->body, exchange->received} : (struct bytes){"", 0};
}

enum exchange_body exchange_body_fate(const struct exchange *exchange)
{
    return exchange->body_fate;
}

void exchange_set_peer(struct exchange *exchange, enum peer_kind peer)
{
    connection_limit_touch(&exchange->connection->http->limit, &exchange->connection->slot, peer);
}

void exchange_expect_answer_soon(struct exchange *exchange)
{
    if (exchange->connection->http->exchanges[EXCHANGE_LINGERING] < LINGERING_MAX)
        exchange->runs_to_linger = LINGERING_RUNS_MAX;
}

static struct stock_answer *wrap_response(unsigned status, const char *content_type, struct MHD_Response *response)
{
    if (!response)
        g_error("out of memory for an answer");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    struct stock_answer *stock = g_new(struct stock_answer, 1);
    *stock = (struct stock_answer){status, response, .holders = 1};
    return stock;
}

struct stock_answer *stock_answer_create(const struct exchange_answer *answer)
{
    struct stock_answer *stock = wrap_response(
        answer->status, answer->content_type,
        MHD_create_response_from_buffer(answer->body.length, (void *)answer->body.data, MHD_RESPMEM_MUST_COPY));
    if (answer->header_name)
        MHD_add_response_header(stock->response, answer->header_name, answer->header_value);
    for (const struct exchange_header *header = answer->more_headers; header && header->name; header++)
        MHD_add_response_header(stock->response, header->name, header->value);
    return stock;
}

void stock_answer_release(struct stock_answer *stock)
{
    if (--stock->holders > 0)
        return;
    MHD_destroy_response(stock->response);
    g_free(stock);
}

/* Takes over a hold on the answer. */
static void respond(struct exchange *exchange, struct stock_answer *answer)
{
    assert(exchange->stage == SERVING);
    exchange->answer = answer;
    exchange->stage = ANSWERED;
    if (exchange->connection)
        resume(exchange);
    else
        destroy(exchange);
}

void exchange_answer(struct exchange *exchange, const struct exchange_answer *answer)
{
    exchange->watcher = (struct exchange_watcher){0};
    respond(exchange, stock_answer_create(answer));
}

void exchange_answer_from_stock(struct exchange *exchange, struct stock_answer *stock)
{
    exchange->watcher = (struct exchange_watcher){0};
    stock->holders++;
    respond(exchange, stock);
}

void exchange_watch(struct exchange *exchange, struct exchange_watcher watcher)
{
    struct connection *connection = exchange->connection;
    exchange->watcher = watcher;
    if (!watcher.on_hangup)
        return;
    note_memory_use(exchange);
    /* Arming it anew also reports a client that left before this watch began. */
    struct epoll_event event = {EPOLLRDHUP | EPOLLONESHOT, {.ptr = connection}};
    int operation = connection->is_watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    connection->is_watched |= epoll_ctl(connection->http->hangups, operation, connection->socket, &event) == 0;
}

void exchange_hang_up(struct exchange *exchange)
{
    struct exchange_watcher watcher = exchange->watcher;
    exchange->watcher = (struct exchange_watcher){0};
    if (watcher.on_hangup)
        watcher.on_hangup(watcher.context);
}

bool exchange_stream_is_drained(const struct exchange *exchange)
{
    return exchange->stream_sent == exchange->stream->len;
}

static bool wants_body(const struct exchange *exchange)
{
    return strcmp(exchange->method, MHD_HTTP_METHOD_HEAD) != 0;
}

static ssize_t read_stream(void *context, uint64_t position G_GNUC_UNUSED, char *out, size_t room)
{
    struct exchange *exchange = context;
    if (!wants_body(exchange))
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (exchange_stream_is_drained(exchange)) {
        g_string_truncate(exchange->stream, exchange->stream_sent = 0);
        if (exchange->watcher.on_drained)
            exchange->watcher.on_drained(exchange->watcher.context);
    }
    size_t length = MIN(room, exchange->stream->len - exchange->stream_sent);
    memcpy(out, exchange->stream->str + exchange->stream_sent, length);
    exchange->stream_sent += length;
    if (length > 0)
        return (ssize_t)length;
    if (exchange->stream_state != STREAM_OPEN)
        return exchange->stream_state == STREAM_WHOLE ? MHD_CONTENT_READER_END_OF_STREAM
                                                      : MHD_CONTENT_READER_END_WITH_ERROR;
    suspend(exchange);
    return 0;
}

void exchange_stream_begin(struct exchange *exchange, const char *content_type)
{
    exchange->stream = g_string_new(NULL);
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_stream, exchange, NULL);
    respond(exchange, wrap_response(MHD_HTTP_OK, content_type, response));
    /* The library sends the chunks of a body even for HEAD, at least the last one. Without chunks it sends nothing,
     * and closes the connection. */
    if (!wants_body(exchange))
        MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    /* A stream holds users' text, which a browser must not take for a page; nor should a proxy keep it back. */
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Accel-Buffering", "no");
}

void exchange_stream_write(struct exchange *exchange, struct bytes piece)
{
    assert(exchange->stream && exchange->stream_state == STREAM_OPEN);
    if (piece.length == 0)
        return;
    g_string_append_len(exchange->stream, piece.data, (gssize)piece.length);
    resume(exchange);
}

void exchange_stream_end(struct exchange *exchange, bool whole)
{
    exchange->watcher = (struct exchange_watcher){0};
    exchange->stream_state = whole ? STREAM_WHOLE : STREAM_CUT;
    resume(exchange);
}

/* The exchange stays SERVING, so the library leaves its connection suspended and alone. The library's own upgrade is
 * not used: under TLS it stalls, as it takes a short record for the end of what its edge-triggered epoll has reported.
 */
int exchange_upgrade(struct exchange *exchange, const struct exchange_header *headers)
{
    struct connection *connection = exchange->connection;
    assert(exchange->stage == SERVING && exchange->runs_to_linger == 0);
    /* A hangup would be reported ahead of the last bytes. */
    epoll_ctl(connection->http->hangups, EPOLL_CTL_DEL, connection->socket, NULL);
    connection->is_watched = false;
    socket_switch_protocols(connection, headers);
    return connection->socket;
}

ssize_t exchange_read(struct exchange *exchange, char *out, size_t room)
{
    return socket_read(exchange->connection, out, room);
}

ssize_t exchange_write(struct exchange *exchange, struct bytes bytes)
{
    return socket_write(exchange->connection, bytes);
}

void exchange_close(struct exchange *exchange)
{
    exchange->watcher = (struct exchange_watcher){0};
    respond(exchange, NULL);
}
