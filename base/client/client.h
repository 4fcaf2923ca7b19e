/* Calls to the API, over a list of servers. Not thread-safe, except client_interrupt().
 *
 * A call goes to the server that last answered, and on to the next, trying each once, when one cannot be reached.
 * After a 502, 503 or 504, a timeout or a broken connection, the server may have acted, so the call moves on only if
 * repeating it is harmless (any method but POST, or a POST with an idempotency key) and none of it has been streamed.
 *
 * An API error comes back as a struct error with the answer's status, code, field and message. The client's own
 * failures are ERROR_UNAVAILABLE with a code from codes.h. A server's text is not yet fit for a terminal. */
#pragma once

#include "base/client/codes.h"
#include "base/codec.h"
#include "base/error.h"

#include <cjson/cJSON.h>
#include <poll.h>

enum { CLIENT_TIMEOUT_MS = 30000, CLIENT_NO_TIMEOUT = -1, CLIENT_WATCH_MAX = 8 };

/* The client copies what it needs. */
struct client_config {
    const char *servers; /* URL[,URL...]; a bare HOST:PORT is http */
    const char *token;   /* or NULL */
    const char *ca_cert; /* a PEM file, or NULL for the system's authorities */
    /* NULL, or the data directory whose admin token `token` is. Over loopback only its server is then called. */
    const char *token_dir;
};

/* A call copies what it needs. Only `path` is required. */
struct client_request {
    const char *method; /* GET if NULL */
    const char *path;   /* with its query, already escaped */
    const cJSON *json;  /* the body, or else: */
    struct bytes body;
    const char *idempotency_key;
    const char *header; /* one more, as "Name: value" */
    const char *server; /* only this one, as client_call_server() names it */
    int64_t timeout_ms; /* at each server; CLIENT_TIMEOUT_MS if 0 */
    bool only_connects; /* it sends nothing, and keeps the connection for base/client/socket.h */

    /* If set, takes the body of a successful answer as it arrives. Returning false ends the call, successfully.
     * It may not call the client. */
    bool (*on_data)(void *context, struct bytes data);
    void *context;
};

struct client;
struct client_call;

struct client *client_new(const struct client_config *config, struct error *error);
/* Another with the same settings, for another thread. */
struct client *client_copy(const struct client *client, struct error *error);
/* Every call must have been freed. */
void client_free(struct client *client);
/* Has the next call begin with the server after the one that last answered. */
void client_move_on(struct client *client);

/* Ends the client_wait() or client_send() in progress, or else the next. Safe in a signal handler. */
void client_interrupt(struct client *client);

/* One call, from start to end; other calls move on meanwhile. `answer`, unless NULL, gets the JSON to delete. */
bool client_send(struct client *client, const struct client_request *request, cJSON **answer, struct error *error);

/* Several calls at once: start them, then client_wait() until those of interest are done. */
struct client_call *client_start(struct client *client, const struct client_request *request);

/* Moves every call on. Returns once there was traffic, one of `watched` (at most CLIENT_WATCH_MAX) is ready or the
 * time is up, and may return sooner. False if it was interrupted. */
bool client_wait(struct client *client, struct pollfd *watched, unsigned watched_count, int64_t timeout_ms);

bool client_call_is_done(const struct client_call *call);
/* The outcome of a call that is done, as client_send() gives it. */
bool client_call_result(const struct client_call *call, cJSON **answer, struct error *error);
/* The HTTP status, 0 until there is one. */
int client_call_status(const struct client_call *call);
/* The body as it came, an error's too, unless `on_data` took it. A NUL follows it. */
struct bytes client_call_body(const struct client_call *call);
/* The URL of the server that has, or had, the call. It lives as long as the client. */
const char *client_call_server(const struct client_call *call);
/* Breaks the call off if it is not done. */
void client_call_free(struct client_call *call);

/* ---- Only for this folder */

/* The whole header, or NULL. */
const char *client_authorization(const struct client *client);
/* Its CURL. */
void *client_call_handle(const struct client_call *call);
