/* Stand-ins on loopback for a chat server and a mail server. They, and what they return, last as long as the test. */
#pragma once

#include "support/server.h"

enum receiver_kind { RECEIVER_HTTP, RECEIVER_HTTPS, RECEIVER_SMTP, RECEIVER_STARTTLS, RECEIVER_SMTPS };
enum { RECEIVER_HANGS = -1 };

struct received {
    GString *head; /* a post's line and headers, or the commands of SMTP */
    GString *body;
    bool had_tls;
};

struct receiver {
    int port;
    const char *url, *ca_file;
    /* What it answers a post or a recipient with. At first that is success. A 3xx leads to its own /moved. */
    _Atomic int status;
    _Atomic int tries;       /* posts and recipients that it has been given */
    _Atomic int bare_logins; /* without TLS */

    /* Its own. */
    enum receiver_kind kind;
    int listener;
    const char *key_file;
    GMutex lock;
    GPtrArray *taken;
};

struct receiver *receiver_start(enum receiver_kind kind);
/* How many it has answered with success. */
unsigned receiver_count(struct receiver *receiver);
/* Waits for that one of them. */
const struct received *receiver_await(struct receiver *receiver, unsigned index);
const cJSON *receiver_await_json(struct receiver *receiver, unsigned index);

/* Makes it the hook of that name. `more` is "", or further members after a comma. */
void receiver_set_hook(const struct receiver *receiver, const struct test_server *server, const char *name,
                       const char *more);
/* The hook, once its backlog is empty. */
const cJSON *receiver_await_no_backlog(const struct test_server *server, const char *name);
const char *receiver_await_failure(const struct test_server *server, const char *name);
