/* A connection's socket, plain or under TLS, for when the library is not using it. Reading and writing are as
 * exchange_read() and exchange_write(). */
#pragma once

#include "api/http/connection.h"

ssize_t socket_read(const struct connection *connection, char *out, size_t room);
ssize_t socket_write(const struct connection *connection, struct bytes bytes);
/* Sends a 101. If that fails, so does the next read. */
void socket_switch_protocols(const struct connection *connection, const struct exchange_header *headers);
