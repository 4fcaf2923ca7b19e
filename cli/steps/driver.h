/* The client of a step: the process that makes it, runs its ranks and reports their end. Start here.
 *
 *      driver.h   this process's signals, and the guard that cleans up if it is killed
 *      lease.h    the step's record at the server
 *      member.h   the stream to the runner on one member
 *      ranks.h    the loop that joins those to the caller's input and output
 *
 * One thread decides, and never waits for the network or for a reader. Other threads do that, and wake it. */
#pragma once

#include "base/client/client.h"

#include <signal.h>
#include <sys/types.h>

struct driver {
    const char *name; /* what its messages start with */
    struct client *client;
    int signals; /* a signalfd of those that would end or concern it; they are all blocked */
    int wakeup;  /* an eventfd */
    sigset_t mask_before;

    /* Private. */
    pid_t guard;
    int to_guard;
};

/* Call it before there is a second thread. The client is borrowed. */
bool driver_open(struct driver *driver, const char *name, struct client *client, struct error *error);
/* Dismisses the guard. The signals stay blocked. */
void driver_close(struct driver *driver);
/* Has the guard DELETE this path if this process ends without driver_close(). */
void driver_guard(const struct driver *driver, const char *path);

/* From any thread. */
void driver_wake(const struct driver *driver);
/* Waits for that, for a signal, for one of `more` or until `due_ms`, which may be INT64_MAX. Returns the signal, or 0.
 */
int driver_wait(const struct driver *driver, struct pollfd *more, size_t count, int64_t due_ms);
bool driver_is_stop(int signal_number);

/* As client_send(), but it is repeated through an outage, unless a signal comes that asks to stop. Outside a task a
 * server that has never answered is not waited for. A POST gets an idempotency key. */
cJSON *driver_send(const struct driver *driver, const char *method, const char *path, const cJSON *body,
                   struct error *error);
