/* HTTP and HTTPS, driven by the caller's own poll loop. Nothing outside this folder knows libmicrohttpd.
 *
 * The caller sees each request and its answer as an exchange. It is handed over once the whole request has arrived,
 * and may be answered at once, much later, or as a stream; meanwhile its connection costs no time.
 * A cluster keeps a connection open for each node, nearly always idle, and the rest of the folder is there to make
 * many thousands of those safe and cheap: connection_limit.c chooses which to close when there are too many, and
 * memory.c gives their buffers back to the kernel.
 *
 * The library's internal thread is not used: it stalls when a multiple of 128 sockets is ready at once. */
#pragma once

#include "api/http/connection_limit.h"
#include "base/codec.h"
#include "base/error.h"

#include <poll.h>

enum {
    HTTP_HEAD_MAX = 33 << 10, /* 32 KiB of headers, and a request's line of usual length */
    HTTP_BODY_MAX = 8 << 20,
    HTTP_STRANGER_BODY_MAX = 64 << 10,
    HTTP_POLL_FDS = 2,
};

struct exchange;
struct stock_answer;

struct http_config {
    const char *listen;
    const char *tls_cert, *tls_key;
    /* Asked before more than HTTP_STRANGER_BODY_MAX of a body is kept. */
    bool (*trusts)(void *context, const struct exchange *exchange);
    /* A whole request has arrived. It must be answered, now or later, whatever becomes of its client. */
    void (*serve)(void *context, struct exchange *exchange);
    void *context;
};

struct http *http_create(const struct http_config *config, struct error *error);
/* Every exchange must have been answered, and every stream ended. Accepts NULL. */
void http_destroy(struct http *http);
const char *http_url(const struct http *http);
/* Says in the directory where it listens, for as long as it does (base/listening.h). */
bool http_publish(struct http *http, const char *data_dir, struct error *error);

/* Poll these for http_timeout_ms(), then hand them to http_run(). */
void http_prepare_poll(const struct http *http, struct pollfd fds[HTTP_POLL_FDS]);
int http_timeout_ms(const struct http *http, int most_ms);
void http_run(struct http *http, const struct pollfd fds[HTTP_POLL_FDS]);

/* Refuses new connections from now on. */
void http_stop_listening(struct http *http);
/* Whether every request that has arrived whole has had its answer sent. */
bool http_is_idle(const struct http *http);
unsigned http_connections(const struct http *http, enum peer_kind peer);
uint64_t http_displaced(const struct http *http);

/* ---- One request and its answer. An exchange is valid until it is answered, or its stream has ended or closed. */

enum exchange_body { EXCHANGE_BODY_KEPT, EXCHANGE_BODY_TOO_LARGE, EXCHANGE_BODY_UNTRUSTED };

const char *exchange_method(const struct exchange *exchange);
/* The path and query, exactly as they were sent. */
const char *exchange_uri(const struct exchange *exchange);
const char *exchange_header(const struct exchange *exchange, const char *name);
/* Whether its line and headers are past HTTP_HEAD_MAX. The library itself refuses those that are far past it. */
bool exchange_head_is_too_large(const struct exchange *exchange);
/* A NUL follows the bytes. They are empty unless the body was kept. */
struct bytes exchange_body(const struct exchange *exchange);
enum exchange_body exchange_body_fate(const struct exchange *exchange);
void exchange_set_peer(struct exchange *exchange, enum peer_kind peer);
/* Makes a wait of a few milliseconds cheaper. In return the connection may end meanwhile, and take the headers with it:
 * once `serve` has returned, use only the method, the URI and the body, and end with exchange_answer(). */
void exchange_expect_answer_soon(struct exchange *exchange);

struct exchange_header {
    const char *name, *value;
};

struct exchange_answer {
    unsigned status;
    const char *content_type;
    struct bytes body; /* copied */
    const char *header_name, *header_value;
    const struct exchange_header *more_headers; /* NULL, or a list that ends with a zeroed one */
};

void exchange_answer(struct exchange *exchange, const struct exchange_answer *answer);

/* An answer that is made once and given many times. It may be released while it is still being sent. */
struct stock_answer *stock_answer_create(const struct exchange_answer *answer);
void stock_answer_release(struct stock_answer *stock);
void exchange_answer_from_stock(struct exchange *exchange, struct stock_answer *stock);

struct exchange_watcher {
    /* The client has gone, or was displaced. Answer the exchange, or end its stream, before returning. */
    void (*on_hangup)(void *context);
    /* All that was written to the stream has been sent. May be NULL. */
    void (*on_drained)(void *context);
    void *context;
};

/* For exchanges that wait long; streams must have a watcher. A zeroed watcher ends the watch. */
void exchange_watch(struct exchange *exchange, struct exchange_watcher watcher);
/* Tells the watcher, if there is one, that the client has gone, whether or not it has. */
void exchange_hang_up(struct exchange *exchange);

/* Answers 200, with a body that is written piece by piece. For HEAD none is sent, and the watcher hears a hangup. */
void exchange_stream_begin(struct exchange *exchange, const char *content_type);
void exchange_stream_write(struct exchange *exchange, struct bytes piece);
bool exchange_stream_is_drained(const struct exchange *exchange);
/* What was written is still sent. Unless the stream is `whole`, the client then sees that it was cut. */
void exchange_stream_end(struct exchange *exchange, bool whole);

/* Answers 101 with these headers, which end with one that has no name, and leaves the connection to the caller. Returns
 * its socket, to be polled only. From then on the watcher hears only of exchange_hang_up(). */
int exchange_upgrade(struct exchange *exchange, const struct exchange_header *headers);
/* Each returns how many bytes it has moved without waiting, or -1 once the connection has ended. A read needs room for
 * 16 KiB at least. After a write that was short, the next must begin with the rest. */
ssize_t exchange_read(struct exchange *exchange, char *out, size_t room);
ssize_t exchange_write(struct exchange *exchange, struct bytes bytes);
/* Closes the connection of an exchange that was upgraded. */
void exchange_close(struct exchange *exchange);
