/* What the tests of replicas ask of a server. */
#pragma once

#include <signal.h>
#include <string.h>

#include "support/folder.h"
#include "support/replicas.h"
#include "support/wait.h"

/* Without waiting until it is ready. */
struct test_server *launch_server(const char *const *flags);
/* False also while it gives no answer. */
bool server_leads(const struct test_server *server);
bool server_is_unready_for(const struct test_server *server, const char *cause);

/* These submit a job named `name`. */
struct reply *begin_named(const struct test_server *server, const char *name);
/* With an idempotency key, until it is acknowledged. */
void submit_patiently(const struct test_server *server, const char *name);
/* The names of all its jobs, oldest first, each followed by a space. */
const char *job_names(const struct test_server *server);
const char *state_of(const struct test_server *server, const char *path);

/* Makes a copy of `primary`, and waits until writes reach it. */
struct redis *start_redis_copy(const struct redis *primary);
