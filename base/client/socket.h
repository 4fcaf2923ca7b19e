/* A WebSocket to a server, for the messages of a stream. libcurl makes the connection, with the client's TLS, proxy
 * and guard; the handshake is made here, as Debian's libcurl is built without it. */
#pragma once

#include "base/client/client.h"
#include "base/stream/websocket.h"

/* Pass it to client_wait(), so that a silent server is noticed. */
enum { CLIENT_SOCKET_WAIT_MS = 5000 };

struct client_socket;

/* Waits for the handshake, and fails as client_send() does. `server` is as in a request. Messages may be delivered from
 * now on, during this call too. */
struct client_socket *client_socket_open(struct client *client, const char *path, const char *server,
                                         websocket_receiver *receive, void *context, struct error *error);
/* Gives what was sent a moment to arrive, unless the socket has failed. Accepts NULL. */
void client_socket_close(struct client_socket *socket);

/* Sends as much as the connection takes, and keeps the rest. */
void client_socket_send(struct client_socket *socket, struct bytes message);
/* Whether it keeps any. */
bool client_socket_is_behind(const struct client_socket *socket);

/* Wait for this, then call client_socket_move(), which delivers what has come and sends what was kept. That fails once
 * the connection has ended, or has been silent for too long. */
struct pollfd client_socket_pollfd(const struct client_socket *socket);
bool client_socket_move(struct client_socket *socket, struct error *error);
