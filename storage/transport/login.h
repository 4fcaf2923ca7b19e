/* Authenticating to a Redis or a Sentinel. */
#pragma once

#include "storage/transport/socket.h"

/* Does nothing if the URL has no password. */
bool login_send(struct redis_socket *socket, const struct store_url *url, struct error *error);
