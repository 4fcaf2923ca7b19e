#include "base/client/socket.h"

#include "base/client/failure.h"
#include "base/clock.h"

#include <sodium.h>
#include <string.h>

enum { READ_BYTES = 128 << 10, READS_AT_ONCE = 8, ANSWER_MAX = 64 << 10, FAREWELL_MS = 1000, SWITCHING = 101 };

struct client_socket {
    struct client *client;
    struct client_call *call;
    struct websocket *websocket;
    int fd;
    bool has_ended;
    int64_t heard_at_ms;
};

static bool blame_connection(const struct client_socket *socket, const char *what, struct error *error)
{
    return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_BROKEN, "the connection to %s %s",
                          client_call_server(socket->call), what);
}

/* Each returns how many bytes it has moved. */
static size_t send_some(struct client_socket *socket, struct bytes bytes)
{
    size_t length = 0;
    /* A failure is left for a read to find, as the server's last words may be yet to come. */
    return curl_easy_send(client_call_handle(socket->call), bytes.data, bytes.length, &length) == CURLE_OK ? length : 0;
}

static size_t receive_some(struct client_socket *socket, char buffer[READ_BYTES])
{
    size_t length = 0;
    CURLcode code = curl_easy_recv(client_call_handle(socket->call), buffer, READ_BYTES, &length);
    socket->has_ended |= code != CURLE_AGAIN && (code != CURLE_OK || length == 0);
    return code == CURLE_OK ? length : 0;
}

/* ---- The handshake */

static GString *compose_request(const struct client_socket *socket, const char *path, const char *key)
{
    const char *host = strstr(client_call_server(socket->call), "://") + strlen("://");
    const char *prefix = strchrnul(host, '/'), *authorization = client_authorization(socket->client);
    GString *request = g_string_new(NULL);
    g_string_printf(request,
                    "GET %s%s HTTP/1.1\r\nHost: %.*s\r\nUser-Agent: berth/" BERTH_VERSION "\r\n"
                    "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                    "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Protocol: " STREAM_PROTOCOL "\r\n%s%s\r\n",
                    prefix, path, (int)(prefix - host), host, key, authorization ? authorization : "",
                    authorization ? "\r\n" : "");
    return request;
}

/* The length of the answer's head, once that and the body that it announces have come; until then 0. */
static size_t measure_head(const GString *answer)
{
    static const char header[] = "\r\ncontent-length:";
    const char *end = strstr(answer->str, "\r\n\r\n"), *announced = strcasestr(answer->str, header);
    if (!end)
        return 0;
    size_t head = (size_t)(end - answer->str) + strlen("\r\n\r\n");
    size_t body = announced && announced < end ? strtoul(announced + strlen(header), NULL, 10) : 0;
    return answer->len - head >= body ? head : 0;
}

static bool exchange(struct client_socket *socket, GString *request, GString *answer, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + CLIENT_TIMEOUT_MS;
    char buffer[READ_BYTES];
    for (;;) {
        if (request->len > 0)
            g_string_erase(request, 0, (gssize)send_some(socket, bytes_of(request)));
        g_string_append_len(answer, buffer, (gssize)receive_some(socket, buffer));
        if (measure_head(answer) > 0)
            return true;
        int64_t left_ms = deadline_ms - clock_monotonic_ms();
        if (socket->has_ended || left_ms <= 0 || answer->len > ANSWER_MAX)
            return failure_of_transfer(client_call_server(socket->call),
                                       left_ms > 0 ? CURLE_GOT_NOTHING : CURLE_OPERATION_TIMEDOUT, "", error);
        struct pollfd fd = {socket->fd, (short)(request->len > 0 ? POLLIN | POLLOUT : POLLIN)};
        if (!client_wait(socket->client, &fd, 1, left_ms))
            return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_INTERRUPTED, "interrupted");
    }
}

static bool shake_hands(struct client_socket *socket, const char *path, struct error *error)
{
    guchar random[16];
    randombytes_buf(random, sizeof random);
    g_autofree char *key = g_base64_encode(random, sizeof random), *accept = websocket_accept(key);
    g_autoptr(GString) request = compose_request(socket, path, key), answer = g_string_new(NULL);
    if (!exchange(socket, request, answer, error))
        return false;
    size_t head = measure_head(answer);
    struct bytes rest = {answer->str + head, answer->len - head};
    int status = (int)strtol(strchrnul(answer->str, ' '), NULL, 10);
    if (status != SWITCHING || !g_strstr_len(answer->str, (gssize)head, accept))
        return failure_of_answer(client_call_server(socket->call), status, rest,
                                 client_authorization(socket->client) != NULL, error);
    socket->heard_at_ms = clock_monotonic_ms();
    socket->has_ended |= !websocket_feed(socket->websocket, rest);
    return true;
}

static bool connect_server(struct client_socket *socket, const char *server, struct error *error)
{
    socket->call =
        client_start(socket->client, &(struct client_request){.path = "/", .server = server, .only_connects = true});
    while (!client_call_is_done(socket->call))
        if (!client_wait(socket->client, NULL, 0, CLIENT_NO_TIMEOUT))
            return error_set_code(error, ERROR_UNAVAILABLE, CLIENT_INTERRUPTED, "interrupted");
    curl_easy_getinfo(client_call_handle(socket->call), CURLINFO_ACTIVESOCKET, &socket->fd);
    return client_call_result(socket->call, NULL, error);
}

struct client_socket *client_socket_open(struct client *client, const char *path, const char *server,
                                         websocket_receiver *receive, void *context, struct error *error)
{
    struct client_socket *socket = g_new(struct client_socket, 1);
    *socket = (struct client_socket){client, .websocket = websocket_new(false, receive, context)};
    if (connect_server(socket, server, error) && shake_hands(socket, path, error))
        return socket;
    socket->has_ended = true;
    client_socket_close(socket);
    return NULL;
}

/* ---- Messages */

static void flush(struct client_socket *socket)
{
    for (size_t length = 1; length > 0 && client_socket_is_behind(socket);) {
        length = send_some(socket, websocket_output(socket->websocket));
        websocket_take_output(socket->websocket, length);
    }
}

void client_socket_send(struct client_socket *socket, struct bytes message)
{
    websocket_send(socket->websocket, message);
    flush(socket);
}

bool client_socket_is_behind(const struct client_socket *socket)
{
    return websocket_output(socket->websocket).length > 0;
}

struct pollfd client_socket_pollfd(const struct client_socket *socket)
{
    bool wants_turn = client_socket_is_behind(socket) || socket->has_ended;
    return (struct pollfd){socket->fd, (short)(wants_turn ? POLLIN | POLLOUT : POLLIN)};
}

bool client_socket_move(struct client_socket *socket, struct error *error)
{
    int64_t now_ms = clock_monotonic_ms();
    char buffer[READ_BYTES];
    size_t length;
    for (int reads = 0; reads < READS_AT_ONCE && !socket->has_ended && (length = receive_some(socket, buffer));
         reads++) {
        socket->heard_at_ms = now_ms;
        socket->has_ended = !websocket_feed(socket->websocket, (struct bytes){buffer, length});
    }
    flush(socket);
    if (socket->has_ended)
        return blame_connection(socket, "was lost", error);
    socket->has_ended = now_ms - socket->heard_at_ms > (int64_t)STREAM_SILENCE_S * 1000;
    return !socket->has_ended || blame_connection(socket, "is silent", error);
}

void client_socket_close(struct client_socket *socket)
{
    if (!socket)
        return;
    /* Closing with input unread would reset the connection, and could take the last message with it. */
    websocket_close(socket->websocket);
    int64_t deadline_ms = clock_monotonic_ms() + FAREWELL_MS, left_ms;
    struct error ended;
    while (!socket->has_ended && client_socket_move(socket, &ended) &&
           (left_ms = deadline_ms - clock_monotonic_ms()) > 0) {
        struct pollfd fd = client_socket_pollfd(socket);
        poll(&fd, 1, (int)left_ms);
    }
    client_call_free(socket->call);
    websocket_free(socket->websocket);
    g_free(socket);
}
