/* The real `berth server` on loopback, and requests to it. All that is returned lasts as long as the test.
 * Set BERTH_TEST_SERVER to test another build of it. */
#pragma once

#include "base/json/read.h"
#include "support/process.h"

#define TEST_ADMIN_TOKEN "an-admin-token-for-tests"

struct test_server {
    struct process *process;
    int port;
    char url[40];
    const char *data_dir;
    const char *ca_file; /* its own certificate, if it was given one */
};

/* `flags` are added to its command line, and may be NULL. Without --redis it has a private one. Returns once it is
 * ready. */
struct test_server *test_server_start(const char *const *flags);
/* The same without waiting. `env` is all of its BERTH_ variables, so the admin token is there only if `env` has it. */
struct test_server *test_server_launch(const char *const *flags, const char *const *env);
/* After its process has ended: starts it again on the same port and data, and waits until it is ready. */
void test_server_restart(struct test_server *server);
bool test_server_is_ready(const struct test_server *server);
/* Stops it, and fails the test unless it exits 0: a sanitizer's finding, or a leak, makes that fail. */
void test_server_stop(struct test_server *server);

/* Only `path` is required. */
struct question {
    const char *method; /* GET if NULL */
    const char *path;
    const char *body;   /* sent as it is */
    size_t body_length; /* 0: up to its NUL */
    const char *token;  /* the admin's if NULL; "" for none */
    const char *header; /* one more, as "Name: value" */
};

struct reply {
    int status;        /* 0 until it comes, or if none does */
    GString *head;     /* the status line and the headers */
    GString *body;     /* so far */
    const cJSON *json; /* once it is whole, if it is JSON */
    bool is_done;
    bool is_whole; /* it is done, and was not cut */
};

/* Sends the request on a connection of its own, and returns once it has left. */
struct reply *server_begin(const struct test_server *server, struct question question);
/* Moves every request on, without waiting. Returns `reply`, for use in WAIT_UNTIL. */
struct reply *reply_poll(struct reply *reply);
struct reply *reply_wait(struct reply *reply);
/* Closes its connection. */
void reply_abandon(struct reply *reply);
/* NULL if it has none. */
const char *reply_header(const struct reply *reply, const char *name);
/* "code", "message" or "field" of its error; "" if it has none. */
const char *reply_error(const struct reply *reply, const char *part);

/* server_ask(server, .method = "DELETE", .path = "/v1/jobs/x") */
#define server_ask(server, ...) reply_wait(server_begin(server, (struct question){__VA_ARGS__}))

/* As the admin. Fails the test unless the answer is a 2xx. In `body`, which may be NULL, ' stands for ". */
const cJSON *server_call(const struct test_server *server, const char *method, const char *path, const char *body);
const cJSON *server_get(const struct test_server *server, const char *path);
/* Returns the job's id. */
const char *server_submit(const struct test_server *server, const char *job);
/* Returns the token's secret. */
const char *server_token(const struct test_server *server, const char *user, const char *role);
/* The value of one sample, such as berth_nodes{state="ready"}; -1 if it is absent. */
double server_metric(const struct test_server *server, const char *sample);

/* A heartbeat of a node that runs nothing. In `body`, ' stands for ". */
const cJSON *server_beat(const struct test_server *server, const char *node, const char *body);
/* Beats, registering the node with one core if need be, until it is told to start an attempt. Lists that, and returns
 * its id. */
const char *server_run_attempt(const struct test_server *server, const char *node);
/* Like server_begin(), but returns only once the server holds the request. */
struct reply *server_begin_held(const struct test_server *server, struct question question);

/* For paths: a formatted text. */
const char *textf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* For bodies: the same, with every ' turned into ". */
const char *jsonf(const char *format, ...) G_GNUC_PRINTF(1, 2);
