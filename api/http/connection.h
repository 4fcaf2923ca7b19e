/* The listening server and its connections, as daemon.c and exchange.c share them. */
#pragma once

#include "api/http/http.h"
#include "api/http/memory.h"

#include <microhttpd.h>

/* Longer than the minute after which load balancers drop their idle connections. */
enum { HTTP_IDLE_TIMEOUT_S = 75 };

/* What the library is doing with an exchange; exchange.c explains the two ways to wait. */
enum exchange_pace { EXCHANGE_MOVING, EXCHANGE_LINGERING, EXCHANGE_SUSPENDED, EXCHANGE_PACES };

struct http {
    struct http_config config;
    struct MHD_Daemon *daemon;
    char *url;
    int listening; /* the published file, or -1 */
    char *certificate, *key;
    struct connection_limit limit;
    uint64_t displaced;
    struct memory_trimmer trimmer;
    /* The library does not notice a suspended connection's client leaving. This epoll set does. */
    int hangups;
    unsigned serving; /* exchanges that have arrived whole and are not yet done with */
    unsigned exchanges[EXCHANGE_PACES];
    bool has_resumed; /* a connection waits for the next run */
};

struct connection {
    struct http *http;
    struct MHD_Connection *handle;
    int socket;
    struct connection_slot slot;
    struct connection_memory memory;
    struct exchange *exchange; /* the one under way, if any */
    bool is_watched;
};
