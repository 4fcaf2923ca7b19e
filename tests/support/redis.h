/* A real redis-server on loopback, with an append-only file in the test's folder. */
#pragma once

#include <glib.h>

#include "support/process.h"

/* Lasts as long as the test. */
struct redis {
    struct process *process;
    int port;
    char url[48];
    const char *socket_path;
};

/* `flags` are added to its command line, and may be NULL. Returns once it answers. */
struct redis *redis_start(const char *const *flags);
/* After its process has ended: starts it again on the same port and data. */
void redis_restart(struct redis *redis);
/* Runs a command in hiredis's format, and returns the reply as text, an array's items on a line each; "" if there was
 * none. The text lasts until the next call. */
const char *redis_call(const struct redis *redis, const char *format, ...);
