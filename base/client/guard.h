/* Keeps a server's admin token from whoever else listens on this machine. Any user can take a free port, so the address
 * that a URL names proves nothing. Each connection is checked instead: before it is made, so that `localhost` goes on
 * to its other address, and again just before each request is sent on it (base/listening.h). */
#pragma once

#include "base/client/servers.h"

#include <curl/curl.h>

/* Zeroed, it guards nothing. */
struct guard {
    const struct server_address *server;
    int listening;
    bool has_refused;
};

/* Call it before each try of a transfer. The guard and the server must last as long as that does. */
void guard_begin(struct guard *guard, CURL *easy, const char *data_dir, const struct server_address *server);
void guard_end(struct guard *guard);
/* Whether the try ended in `code` because the guard refused it. Nothing was sent then. */
bool guard_stopped(const struct guard *guard, CURLcode code);
