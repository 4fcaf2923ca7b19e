#include "storage/transport/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_S = 2, READ_SIZE = 64 * 1024 };

struct wire {
    int fd;
    struct wire_options options;
    gnutls_session_t tls; /* NULL on a plain socket */
    char *host;           /* `tls` points to it */
    redisReader *reader;
};

static bool fail(struct error *error, const char *cause)
{
    return error_set(error, ERROR_UNAVAILABLE, "%s", cause);
}

static bool await(struct wire *wire, short events, int timeout_ms, struct error *error)
{
    struct pollfd watched[] = {{wire->fd, events}, {wire->options.interrupt_fd, POLLIN}};
    int ready = (int)TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), timeout_ms));
    if (watched[1].revents)
        return fail(error, "the server is stopping");
    return ready > 0 || error_set(error, ERROR_UNAVAILABLE, "no answer for %d ms", timeout_ms);
}

/* After a transfer that returned `result` below 0: waits until it is worth repeating, or says why it is not. */
static bool await_retry(struct wire *wire, ssize_t result, short events, struct error *error)
{
    if (wire->tls && gnutls_error_is_fatal((int)result))
        return error_set(error, ERROR_UNAVAILABLE, "TLS failed: %s", gnutls_strerror((int)result));
    if (!wire->tls && errno != EAGAIN)
        return fail(error, g_strerror(errno));
    if (wire->tls)
        events = gnutls_record_get_direction(wire->tls) ? POLLOUT : POLLIN;
    return await(wire, events, wire->options.patience_ms, error);
}

static bool refuse_certificate(struct wire *wire, struct error *error)
{
    gnutls_datum_t cause;
    gnutls_certificate_verification_status_print(gnutls_session_get_verify_cert_status(wire->tls), GNUTLS_CRT_X509,
                                                 &cause, 0);
    error_set(error, ERROR_UNAVAILABLE, "its certificate is refused. %sGive its authority with --redis-ca",
              (const char *)cause.data);
    gnutls_free(cause.data);
    return false;
}

static bool shake_hands(struct wire *wire, struct error *error)
{
    int result = gnutls_init(&wire->tls, GNUTLS_CLIENT | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL);
    if (result < 0)
        return fail(error, gnutls_strerror(result));
    gnutls_set_default_priority(wire->tls);
    gnutls_credentials_set(wire->tls, GNUTLS_CRD_CERTIFICATE, wire->options.authorities);
    if (!g_hostname_is_ip_address(wire->host))
        gnutls_server_name_set(wire->tls, GNUTLS_NAME_DNS, wire->host, strlen(wire->host));
    gnutls_session_set_verify_cert(wire->tls, wire->host, 0);
    gnutls_transport_set_int(wire->tls, wire->fd);

    while ((result = gnutls_handshake(wire->tls)) < 0) {
        if (result == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
            return refuse_certificate(wire, error);
        if (!await_retry(wire, result, POLLIN, error))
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
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return fd;
}

struct wire *wire_open(const struct store_address *address, struct wire_options options, struct error *error)
{
    struct wire *wire = g_new(struct wire, 1);
    *wire = (struct wire){.fd = -1, .options = options, .host = g_strdup(address->host), .reader = redisReaderCreate()};
    if (poll(&(struct pollfd){options.interrupt_fd, POLLIN}, 1, 0) > 0)
        fail(error, "the server is stopping");
    else if ((wire->fd = connect_socket(address, error)) >= 0 && (!options.authorities || shake_hands(wire, error)))
        return wire;
    wire_close(wire);
    return NULL;
}

void wire_close(struct wire *wire)
{
    if (!wire)
        return;
    if (wire->tls)
        gnutls_deinit(wire->tls);
    if (wire->fd >= 0)
        close(wire->fd);
    redisReaderFree(wire->reader);
    g_free(wire->host);
    g_free(wire);
}

bool wire_send(struct wire *wire, struct bytes command, struct error *error)
{
    while (command.length > 0) {
        ssize_t sent = wire->tls ? gnutls_record_send(wire->tls, command.data, command.length)
                                 : send(wire->fd, command.data, command.length, MSG_NOSIGNAL);
        if (sent >= 0)
            command = (struct bytes){command.data + sent, command.length - (size_t)sent};
        else if (!await_retry(wire, sent, POLLOUT, error))
            return false;
    }
    return true;
}

static bool feed_reader(struct wire *wire, struct error *error)
{
    char buffer[READ_SIZE];
    ssize_t length =
        wire->tls ? gnutls_record_recv(wire->tls, buffer, sizeof buffer) : recv(wire->fd, buffer, sizeof buffer, 0);
    if (length < 0)
        return await_retry(wire, length, POLLIN, error);
    if (length == 0)
        return fail(error, "it closed the connection");
    redisReaderFeed(wire->reader, buffer, (size_t)length);
    return true;
}

redisReply *wire_receive(struct wire *wire, struct error *error)
{
    void *reply = NULL;
    while (redisReaderGetReply(wire->reader, &reply) == REDIS_OK) {
        if (reply || !feed_reader(wire, error))
            return reply;
    }
    error_set(error, ERROR_UNAVAILABLE, "it does not speak Redis's protocol (%s)", wire->reader->errstr);
    return NULL;
}

bool wire_has_input(struct wire *wire, int timeout_ms)
{
    struct error unused;
    return wire->reader->pos < wire->reader->len || (wire->tls && gnutls_record_check_pending(wire->tls)) ||
           await(wire, POLLIN, timeout_ms, &unused);
}

redisReply *wire_call_list(struct wire *wire, struct error *error, const char *format, va_list arguments)
{
    char *command;
    int length = redisvFormatCommand(&command, format, arguments);
    if (length < 0)
        g_error("cannot format a Redis command");
    bool sent = wire_send(wire, (struct bytes){command, (size_t)length}, error);
    redisFreeCommand(command);
    return sent ? wire_receive(wire, error) : NULL;
}

redisReply *wire_call(struct wire *wire, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = wire_call_list(wire, error, format, arguments);
    va_end(arguments);
    return reply;
}
