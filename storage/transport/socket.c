#include "storage/transport/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_S = 2, READ_SIZE = 64 * 1024, UNIX_SEND_BYTES = 1 << 20 };

struct redis_socket {
    int fd;
    struct redis_socket_options options;
    gnutls_session_t tls; /* NULL on a plain socket */
    char *host;           /* `tls` points to it */
    redisReader *reader;
};

static bool fail(struct error *error, const char *cause)
{
    return error_set(error, ERROR_UNAVAILABLE, "%s", cause);
}

static bool await(struct redis_socket *socket, short events, int timeout_ms, struct error *error)
{
    struct pollfd watched[] = {{socket->fd, events}, {socket->options.interrupt_fd, POLLIN}};
    int ready = (int)TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), timeout_ms));
    if (watched[1].revents)
        return fail(error, "the server is stopping");
    return ready > 0 || error_set(error, ERROR_UNAVAILABLE, "no answer for %d ms", timeout_ms);
}

/* After a transfer that returned `result` below 0: waits until it is worth repeating, or says why it is not. */
static bool await_retry(struct redis_socket *socket, ssize_t result, short events, struct error *error)
{
    if (socket->tls && gnutls_error_is_fatal((int)result))
        return error_set(error, ERROR_UNAVAILABLE, "TLS failed: %s", gnutls_strerror((int)result));
    if (!socket->tls && errno != EAGAIN)
        return fail(error, g_strerror(errno));
    if (socket->tls)
        events = gnutls_record_get_direction(socket->tls) ? POLLOUT : POLLIN;
    return await(socket, events, socket->options.timeout_ms, error);
}

static bool refuse_certificate(struct redis_socket *socket, struct error *error)
{
    gnutls_datum_t cause;
    gnutls_certificate_verification_status_print(gnutls_session_get_verify_cert_status(socket->tls), GNUTLS_CRT_X509,
                                                 &cause, 0);
    error_set(error, ERROR_UNAVAILABLE, "its certificate is refused. %sGive its authority with --redis-ca",
              (const char *)cause.data);
    gnutls_free(cause.data);
    return false;
}

static bool handshake(struct redis_socket *socket, struct error *error)
{
    int result = gnutls_init(&socket->tls, GNUTLS_CLIENT | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL);
    if (result < 0)
        return fail(error, gnutls_strerror(result));
    gnutls_set_default_priority(socket->tls);
    gnutls_credentials_set(socket->tls, GNUTLS_CRD_CERTIFICATE, socket->options.authorities);
    if (!g_hostname_is_ip_address(socket->host))
        gnutls_server_name_set(socket->tls, GNUTLS_NAME_DNS, socket->host, strlen(socket->host));
    gnutls_session_set_verify_cert(socket->tls, socket->host, 0);
    gnutls_transport_set_int(socket->tls, socket->fd);

    while ((result = gnutls_handshake(socket->tls)) < 0) {
        if (result == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
            return refuse_certificate(socket, error);
        if (!await_retry(socket, result, POLLIN, error))
            return error_set(error, ERROR_UNAVAILABLE,
                             "%s, in the TLS handshake; a plain port takes redis:// or sentinel://", error->message);
    }
    return true;
}

static int connect_socket(const struct store_address *address, struct error *error)
{
    struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};
    redisContext *context = address->port ? redisConnectWithTimeout(address->host, address->port, timeout)
                                          : redisConnectUnixWithTimeout(address->host, timeout);
    if (!context || context->err) {
        fail(error, context ? context->errstr : "out of memory");
        redisFree(context);
        return -1;
    }
    int fd = redisFreeKeepFd(context);
    /* TCP grows its own buffer. With the default of a Unix socket, a full commit has to wait for Redis to read. */
    if (!address->port)
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){UNIX_SEND_BYTES}, sizeof(int));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return fd;
}

struct redis_socket *redis_socket_open(const struct store_address *address, struct redis_socket_options options,
                                       struct error *error)
{
    struct redis_socket *socket = g_new(struct redis_socket, 1);
    *socket = (struct redis_socket){
        .fd = -1, .options = options, .host = g_strdup(address->host), .reader = redisReaderCreate()};
    if (poll(&(struct pollfd){options.interrupt_fd, POLLIN}, 1, 0) > 0)
        fail(error, "the server is stopping");
    else if ((socket->fd = connect_socket(address, error)) >= 0 && (!options.authorities || handshake(socket, error)))
        return socket;
    redis_socket_close(socket);
    return NULL;
}

void redis_socket_close(struct redis_socket *socket)
{
    if (!socket)
        return;
    if (socket->tls)
        gnutls_deinit(socket->tls);
    if (socket->fd >= 0)
        close(socket->fd);
    redisReaderFree(socket->reader);
    g_free(socket->host);
    g_free(socket);
}

bool redis_socket_send(struct redis_socket *socket, struct bytes command, struct error *error)
{
    while (command.length > 0) {
        ssize_t sent = socket->tls ? gnutls_record_send(socket->tls, command.data, command.length)
                                   : send(socket->fd, command.data, command.length, MSG_NOSIGNAL);
        if (sent >= 0)
            command = (struct bytes){command.data + sent, command.length - (size_t)sent};
        else if (!await_retry(socket, sent, POLLOUT, error))
            return false;
    }
    return true;
}

static bool feed_reader(struct redis_socket *socket, struct error *error)
{
    char buffer[READ_SIZE];
    ssize_t length = socket->tls ? gnutls_record_recv(socket->tls, buffer, sizeof buffer)
                                 : recv(socket->fd, buffer, sizeof buffer, 0);
    if (length < 0)
        return await_retry(socket, length, POLLIN, error);
    if (length == 0)
        return fail(error, "it closed the connection");
    redisReaderFeed(socket->reader, buffer, (size_t)length);
    return true;
}

redisReply *redis_socket_receive(struct redis_socket *socket, struct error *error)
{
    void *reply = NULL;
    while (redisReaderGetReply(socket->reader, &reply) == REDIS_OK) {
        if (reply || !feed_reader(socket, error))
            return reply;
    }
    error_set(error, ERROR_UNAVAILABLE, "it does not speak Redis's protocol (%s)", socket->reader->errstr);
    return NULL;
}

bool redis_socket_has_input(struct redis_socket *socket, int timeout_ms)
{
    struct error unused;
    return socket->reader->pos < socket->reader->len || (socket->tls && gnutls_record_check_pending(socket->tls)) ||
           await(socket, POLLIN, timeout_ms, &unused);
}

redisReply *redis_socket_call_list(struct redis_socket *socket, struct error *error, const char *format,
                                   va_list arguments)
{
    char *command;
    int length = redisvFormatCommand(&command, format, arguments);
    if (length < 0)
        g_error("cannot format a Redis command");
    bool sent = redis_socket_send(socket, (struct bytes){command, (size_t)length}, error);
    redisFreeCommand(command);
    return sent ? redis_socket_receive(socket, error) : NULL;
}

redisReply *redis_socket_call(struct redis_socket *socket, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redis_socket_call_list(socket, error, format, arguments);
    va_end(arguments);
    return reply;
}
