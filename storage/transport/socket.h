/* One socket to a Redis or a Sentinel, plain or TLS, under hiredis's reader.
 *
 * hiredis connects, formats and parses. The reading and writing is done here, because hiredis's own has no TLS, dies of
 * SIGPIPE and cannot be interrupted. After any failure the socket is good only for closing. */
#pragma once

#include <gnutls/gnutls.h>

#include "base/error.h"
#include "storage/transport/reply.h"
#include "storage/transport/url.h"

struct redis_socket;

struct redis_socket_options {
    gnutls_certificate_credentials_t authorities; /* NULL for a plain socket */
    int interrupt_fd;                             /* every wait fails once this is readable */
    int timeout_ms;                               /* the longest that the peer may make no progress */
};

struct redis_socket *redis_socket_open(const struct store_address *address, struct redis_socket_options options,
                                       struct error *error);
void redis_socket_close(struct redis_socket *socket);

bool redis_socket_send(struct redis_socket *socket, struct bytes command, struct error *error);
/* The next reply, which may be an error reply. */
redisReply *redis_socket_receive(struct redis_socket *socket, struct error *error);
/* Whether a reply has begun, or the peer has closed, within the time. */
bool redis_socket_has_input(struct redis_socket *socket, int timeout_ms);
/* Sends a command in hiredis's format, and receives its reply. */
redisReply *redis_socket_call(struct redis_socket *socket, struct error *error, const char *format, ...);
redisReply *redis_socket_call_list(struct redis_socket *socket, struct error *error, const char *format,
                                   va_list arguments);
