/* A stream's messages as WebSocket frames (RFC 6455): controls are text, and data is binary. Nothing outside this file
 * knows wslay. It has no socket of its own: the caller feeds it what has arrived, and sends what it has to say. */
#pragma once

#include "base/stream/message.h"

struct websocket;

/* The message is never empty, and lasts for the call. */
typedef void websocket_receiver(void *context, struct bytes message);

struct websocket *websocket_new(bool is_server, websocket_receiver *receive, void *context);
/* Accepts NULL. */
void websocket_free(struct websocket *websocket);
/* The Sec-WebSocket-Accept that answers a Sec-WebSocket-Key. Free it. */
char *websocket_accept(const char *key);

/* Delivers the messages that the bytes complete, and answers pings. False once the peer has closed, or has broken the
 * protocol; the answer to that is still to be sent. */
bool websocket_feed(struct websocket *websocket, struct bytes arrived);

/* These do nothing once it has closed. */
void websocket_send(struct websocket *websocket, struct bytes message);
void websocket_ping(struct websocket *websocket);
void websocket_close(struct websocket *websocket);

/* What is to be sent. Say how much of it was. */
struct bytes websocket_output(const struct websocket *websocket);
void websocket_take_output(struct websocket *websocket, size_t length);
