/* One socket to a Redis or a Sentinel, plain or TLS, under hiredis's reader.
 *
 * hiredis connects, formats and parses. The reading and writing is done here, because hiredis's own has no TLS, dies of
 * SIGPIPE and cannot be interrupted. After any failure the wire is good only for closing. */
#pragma once

#include <gnutls/gnutls.h>

#include "base/error.h"
#include "storage/transport/reply.h"
#include "storage/transport/url.h"

struct wire;

struct wire_options {
    gnutls_certificate_credentials_t authorities; /* NULL for a plain socket */
    int interrupt_fd;                             /* every wait fails once this is readable */
    int patience_ms;                              /* the longest that the peer may make no progress */
};

struct wire *wire_open(const struct store_address *address, struct wire_options options, struct error *error);
void wire_close(struct wire *wire);

bool wire_send(struct wire *wire, struct bytes command, struct error *error);
/* The next reply, which may be an error reply. */
redisReply *wire_receive(struct wire *wire, struct error *error);
/* Whether a reply has begun, or the peer has closed, within the time. */
bool wire_has_input(struct wire *wire, int timeout_ms);
/* Sends a command in hiredis's format, and receives its reply. */
redisReply *wire_call(struct wire *wire, struct error *error, const char *format, ...);
redisReply *wire_call_list(struct wire *wire, struct error *error, const char *format, va_list arguments);
