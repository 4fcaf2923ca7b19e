#include "storage/connection/thread.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* These use pthread's locks because ThreadSanitizer cannot see GLib's. */

struct store_tray {
    pthread_mutex_t lock;
    struct list finished;
    int event_fd;
    bool signalled; /* whether `event_fd` is readable, or about to be */
};

struct store_lane {
    struct store_tray *tray;
    struct store_connection connection;
    GThread *thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct list waiting;
    bool closing;
};

struct store_tray *store_tray_create(struct error *error)
{
    int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0) {
        error_system(error, "cannot make an eventfd");
        return NULL;
    }
    struct store_tray *tray = g_new(struct store_tray, 1);
    *tray = (struct store_tray){.lock = PTHREAD_MUTEX_INITIALIZER, .event_fd = event_fd};
    list_init(&tray->finished);
    return tray;
}

void store_tray_destroy(struct store_tray *tray)
{
    if (!tray)
        return;
    close(tray->event_fd);
    g_free(tray);
}

int store_tray_fd(const struct store_tray *tray)
{
    return tray->event_fd;
}

static void tray_put(struct store_tray *tray, struct store_errand *errand)
{
    pthread_mutex_lock(&tray->lock);
    list_append(&tray->finished, &errand->link);
    bool must_signal = !tray->signalled;
    tray->signalled = true;
    pthread_mutex_unlock(&tray->lock);
    if (must_signal)
        eventfd_write(tray->event_fd, 1);
}

static struct store_errand *take_first(struct list *errands)
{
    if (list_is_empty(errands))
        return NULL;
    struct store_errand *errand = CONTAINER_OF(errands->next, struct store_errand, link);
    list_remove(&errand->link);
    return errand;
}

struct store_errand *store_tray_take(struct store_tray *tray)
{
    pthread_mutex_lock(&tray->lock);
    struct store_errand *errand = take_first(&tray->finished);
    eventfd_t count;
    if (!errand && tray->signalled && eventfd_read(tray->event_fd, &count) == 0)
        tray->signalled = false;
    pthread_mutex_unlock(&tray->lock);
    return errand;
}

/* NULL once the lane is closing and has nothing left. */
static struct store_errand *await_errand(struct store_lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    while (list_is_empty(&lane->waiting) && !lane->closing)
        pthread_cond_wait(&lane->has_work, &lane->lock);
    struct store_errand *errand = take_first(&lane->waiting);
    pthread_mutex_unlock(&lane->lock);
    return errand;
}

static void *run_errands(void *context)
{
    struct store_lane *lane = context;
    struct store_connection *connection = &lane->connection;
    for (struct store_errand *errand; (errand = await_errand(lane));) {
        bool connected = store_connect(connection, &errand->error);
        connection->refused = false;
        errand->succeeded = connected && errand->run(errand, connection, &errand->error);
        errand->in_doubt = connected && !errand->succeeded && !connection->refused;
        tray_put(lane->tray, errand);
    }
    store_disconnect(connection);
    return NULL;
}

struct store_lane *store_lane_create(struct store *store, struct store_tray *tray, const char *name)
{
    struct store_lane *lane = g_new(struct store_lane, 1);
    *lane = (struct store_lane){.tray = tray,
                                .connection.store = store,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER};
    list_init(&lane->waiting);
    lane->thread = g_thread_new(name, run_errands, lane);
    return lane;
}

void store_lane_push(struct store_lane *lane, struct store_errand *errand)
{
    pthread_mutex_lock(&lane->lock);
    list_append(&lane->waiting, &errand->link);
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_signal(&lane->has_work);
}

void store_lane_destroy(struct store_lane *lane)
{
    if (!lane)
        return;
    pthread_mutex_lock(&lane->lock);
    lane->closing = true;
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_signal(&lane->has_work);
    g_thread_join(lane->thread);
    g_free(lane);
}
