#include "api/http/socket.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum { TLS_RECORD_MAX = 16 << 10 };

static gnutls_session_t session_of(const struct connection *connection)
{
    return MHD_get_connection_info(connection->handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

/* Only whole records are taken, so that none waits in the session, where no poll would see it. */
static ssize_t read_records(gnutls_session_t session, char *out, size_t room)
{
    size_t total = 0;
    ssize_t length = 0;
    while (room - total >= TLS_RECORD_MAX && (length = gnutls_record_recv(session, out + total, room - total)) > 0)
        total += (size_t)length;
    return total == 0 && (length == 0 || gnutls_error_is_fatal((int)length)) ? -1 : (ssize_t)total;
}

static ssize_t write_records(gnutls_session_t session, struct bytes bytes)
{
    size_t total = 0;
    ssize_t length = 0;
    while (total < bytes.length && (length = gnutls_record_send(session, bytes.data + total, bytes.length - total)) > 0)
        total += (size_t)length;
    return length < 0 && gnutls_error_is_fatal((int)length) ? -1 : (ssize_t)total;
}

ssize_t socket_read(const struct connection *connection, char *out, size_t room)
{
    if (connection->http->key)
        return read_records(session_of(connection), out, room);
    ssize_t length = recv(connection->socket, out, room, MSG_DONTWAIT);
    return length > 0 ? length : length < 0 && errno == EAGAIN ? 0 : -1;
}

ssize_t socket_write(const struct connection *connection, struct bytes bytes)
{
    if (connection->http->key)
        return write_records(session_of(connection), bytes);
    ssize_t length = send(connection->socket, bytes.data, bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    return length < 0 && errno == EAGAIN ? 0 : length;
}

void socket_switch_protocols(const struct connection *connection, const struct exchange_header *headers)
{
    g_autoptr(GString) head = g_string_new("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n");
    for (; headers->name; headers++)
        g_string_append_printf(head, "%s: %s\r\n", headers->name, headers->value);
    g_string_append(head, "\r\n");
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (socket_write(connection, bytes_of(head)) != (ssize_t)head->len)
        shutdown(connection->socket, SHUT_RDWR);
}
