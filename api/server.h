/* One replica, served over HTTP. The thread that calls server_run() is the loop thread, which owns the state. */
#pragma once

#include "base/error.h"
#include "base/readiness.h"

#include <stdint.h>

/* The flags of `berth server`. Texts are borrowed until server_destroy(), and are NULL where a flag was not given. */
struct server_config {
    const char *listen;   /* HOST:PORT or [IPV6]:PORT; port 0 takes any that is free */
    const char *data_dir; /* required; made if it is missing, refused if it is in use */
    const char *redis_url, *redis_prefix, *redis_ca;
    int64_t redis_wait;
    bool redis_allow_loss;
    int64_t workers;
    int64_t node_timeout_ms;
    int64_t keep_finished_ms, keep_finished_tasks;
    int64_t user_quota_bytes;
    const char *tls_cert, *tls_key; /* paths of PEM files: both or neither */
    const char *admin_token;        /* NULL keeps one in DATA_DIR/admin-token, unless there is a `redis_url` */
    const char *link_token;         /* optional: one more admin token, which works for as long as this server runs */

    struct readiness *readiness; /* optional, and borrowed: it is told whether the replica serves */

    /* Optional. Called once, on the loop thread, when the server first has the state. It must not wait for the server.
     */
    void (*on_ready)(void *context);
    void *context;
};

struct server;

/* Checks the settings, starts to listen and starts the store. It ignores SIGPIPE and raises the limit on open files,
 * for the whole process; every other signal is the caller's. */
struct server *server_create(const struct server_config *config, struct error *error);
/* Serves until server_stop(), then answers the requests that it holds and hands over its lease. */
void server_run(struct server *server);
/* Safe in a signal handler, on any thread, more than once, and before server_run(). */
void server_stop(struct server *server);
/* Accepts NULL. */
void server_destroy(struct server *server);

/* Where a client on this machine reaches it, such as "http://127.0.0.1:7878". Both are fixed by server_create(). */
const char *server_url(const struct server *server);
const char *server_admin_token(const struct server *server);
