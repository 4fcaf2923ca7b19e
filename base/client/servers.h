/* The list of servers, as users type it. */
#pragma once

#include "base/error.h"

struct server_address {
    char *url;        /* with a scheme, and no slash at the end */
    bool is_loopback; /* so no proxy could reach it */
    int port;
};

/* `host` is a name or a numeric address, without brackets. */
bool servers_is_loopback(const char *host);
/* An array of at least one struct server_address, or NULL. */
GArray *servers_parse(const char *list, struct error *error);
