/* The server's side of a WebSocket's opening handshake (RFC 6455, section 4.2). */
#pragma once

#include "api/request/request.h"

/* Whether the request is one, and does not come from a page of another origin. */
bool handshake_check(const struct exchange *exchange, struct error *error);
/* Answers one that has passed. Returns its socket, as exchange_upgrade() does. */
int handshake_answer(struct api_request *request);
