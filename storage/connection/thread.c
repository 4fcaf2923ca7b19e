#include "storage/connection/thread.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* These use pthread's locks because ThreadSanitizer cannot see GLib's. */

struct store_completions {
    pthread_mutex_t lock;
    struct list finished;
    int event_fd;
    bool signalled; /* whether `event_fd` is readable, or about to be */
};

struct store_thread {
    struct store_completions *completions;
    struct store_connection connection;
    GThread *handle;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct list waiting;
    bool closing;
};

struct store_completions *store_completions_create(struct error *error)
{
    int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0) {
        error_system(error, "cannot make an eventfd");
        return NULL;
    }
    struct store_completions *completions = g_new(struct store_completions, 1);
    *completions = (struct store_completions){.lock = PTHREAD_MUTEX_INITIALIZER, .event_fd = event_fd};
    list_init(&completions->finished);
    return completions;
}

void store_completions_destroy(struct store_completions *completions)
{
    if (!completions)
        return;
    close(completions->event_fd);
    g_free(completions);
}

int store_completions_fd(const struct store_completions *completions)
{
    return completions->event_fd;
}

static void complete(struct store_completions *completions, struct store_operation *operation)
{
    pthread_mutex_lock(&completions->lock);
    list_append(&completions->finished, &operation->link);
    bool must_signal = !completions->signalled;
    completions->signalled = true;
    pthread_mutex_unlock(&completions->lock);
    if (must_signal)
        eventfd_write(completions->event_fd, 1);
}

static struct store_operation *take_first(struct list *operations)
{
    if (list_is_empty(operations))
        return NULL;
    struct store_operation *operation = CONTAINER_OF(operations->next, struct store_operation, link);
    list_remove(&operation->link);
    return operation;
}

struct store_operation *store_completions_take(struct store_completions *completions)
{
    pthread_mutex_lock(&completions->lock);
    struct store_operation *operation = take_first(&completions->finished);
    eventfd_t count;
    if (!operation && completions->signalled && eventfd_read(completions->event_fd, &count) == 0)
        completions->signalled = false;
    pthread_mutex_unlock(&completions->lock);
    return operation;
}

/* NULL once the thread is closing and has nothing left. */
static struct store_operation *await_operation(struct store_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    while (list_is_empty(&thread->waiting) && !thread->closing)
        pthread_cond_wait(&thread->has_work, &thread->lock);
    struct store_operation *operation = take_first(&thread->waiting);
    pthread_mutex_unlock(&thread->lock);
    return operation;
}

static void *run_operations(void *context)
{
    struct store_thread *thread = context;
    struct store_connection *connection = &thread->connection;
    for (struct store_operation *operation; (operation = await_operation(thread));) {
        bool connected = store_connect(connection, &operation->error);
        connection->refused = false;
        operation->succeeded = connected && operation->run(operation, connection, &operation->error);
        operation->may_have_run = connected && !operation->succeeded && !connection->refused;
        complete(thread->completions, operation);
    }
    store_disconnect(connection);
    return NULL;
}

struct store_thread *store_thread_create(struct store *store, struct store_completions *completions, const char *name)
{
    struct store_thread *thread = g_new(struct store_thread, 1);
    *thread = (struct store_thread){.completions = completions,
                                    .connection.store = store,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .has_work = PTHREAD_COND_INITIALIZER};
    list_init(&thread->waiting);
    thread->handle = g_thread_new(name, run_operations, thread);
    return thread;
}

void store_thread_push(struct store_thread *thread, struct store_operation *operation)
{
    pthread_mutex_lock(&thread->lock);
    list_append(&thread->waiting, &operation->link);
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->has_work);
}

void store_thread_destroy(struct store_thread *thread)
{
    if (!thread)
        return;
    pthread_mutex_lock(&thread->lock);
    thread->closing = true;
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->has_work);
    g_thread_join(thread->handle);
    g_free(thread);
}
