/* Threads that talk to Redis, so that the event loop never blocks on it.
 *
 * Each thread has one connection, and runs the operations that are pushed to it in order. It puts a finished operation
 * in a completion queue, whose descriptor wakes the loop. An operation belongs to its thread from store_thread_push()
 * until store_completions_take() returns it, so its input and output need no lock. */
#pragma once

#include "base/list.h"
#include "storage/connection/connection.h"

struct store_completions;
struct store_thread;

/* Embedded in a struct that holds the operation's input and output. */
struct store_operation {
    /* On the thread's thread, once it is connected. */
    bool (*run)(struct store_operation *operation, struct store_connection *connection, struct error *error);

    /* Set by the thread. */
    bool succeeded;
    bool may_have_run; /* it failed, and Redis may have acted on it all the same */
    struct error error;
    struct list link;
};

struct store_completions *store_completions_create(struct error *error);
/* Accepts NULL. It must be empty, and its threads destroyed. */
void store_completions_destroy(struct store_completions *completions);
/* Readable from when an operation finishes until store_completions_take() returns NULL. */
int store_completions_fd(const struct store_completions *completions);
struct store_operation *store_completions_take(struct store_completions *completions);

struct store_thread *store_thread_create(struct store *store, struct store_completions *completions, const char *name);
void store_thread_push(struct store_thread *thread, struct store_operation *operation);
/* Accepts NULL. Waits for its operations, which store_interrupt() cuts short; they end up in the completion queue. */
void store_thread_destroy(struct store_thread *thread);
