/* What the daemon and its exchanges share. */
#pragma once

#include "api/http/http.h"
#include "api/http/memory.h"

#include <microhttpd.h>

/* Longer than the minute after which load balancers drop their idle connections. */
enum { HTTP_IDLE_TIMEOUT_S = 75 };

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

/* The library's callbacks for a request: its first line, each step of it, and its end. */
void *exchange_on_uri(void *unused, const char *target, struct MHD_Connection *handle);
enum MHD_Result exchange_on_step(void *unused, struct MHD_Connection *handle, const char *path, const char *method,
                                 const char *version, const char *data, size_t *size, void **state);
void exchange_on_done(void *unused, struct MHD_Connection *handle, void **state, enum MHD_RequestTerminationCode how);
/* Frees the connection's exchange, if it has one: the library does not report the end of one whose head it refused. */
void exchange_release(struct connection *connection);
