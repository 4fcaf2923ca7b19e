#include "agent/heartbeat/carriers.h"

#include "agent/channel/channel.h"
#include "base/client/socket.h"
#include "base/list.h"
#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

/* Carriers take at most half of the descriptors, so that the heartbeats always have some. */
enum { CARRIERS_MAX = 4096, FDS_PER_CARRIER = 5 };

struct carriers {
    const struct client *client;
    const char *data_dir, *node;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_left;
    struct list all;
    long count;
    GHashTable *counts; /* of each user who has any */
};

struct carrier {
    struct carriers *carriers;
    struct list link;
    struct client *client;
    char *path, *server, *notice, *user;
    int keeper;
};

struct carriers *carriers_new(const struct client *client, const char *data_dir, const char *node)
{
    struct carriers *carriers = g_new(struct carriers, 1);
    *carriers = (struct carriers){client, data_dir, node, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    list_init(&carriers->all);
    carriers->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return carriers;
}

void carriers_free(struct carriers *carriers)
{
    if (!carriers)
        return;
    pthread_mutex_lock(&carriers->lock);
    LIST_EACH(struct carrier, carrier, &carriers->all, link) {
        shutdown(carrier->keeper, SHUT_RDWR);
        client_interrupt(carrier->client);
    }
    while (carriers->count > 0)
        pthread_cond_wait(&carriers->has_left, &carriers->lock);
    pthread_mutex_unlock(&carriers->lock);
    g_hash_table_unref(carriers->counts);
    g_free(carriers);
}

/* The keeper takes every message at once, so this waits only for its turn. If it has hung up, a read finds out. */
static void pass_to_keeper(void *context, struct bytes message)
{
    const struct carrier *carrier = context;
    while (send(carrier->keeper, message.data, message.length, MSG_NOSIGNAL) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){carrier->keeper, POLLOUT}, 1, -1);
}

/* Returns whether the keeper is still there. */
static bool pass_to_server(const struct carrier *carrier, struct client_socket *socket)
{
    char message[STREAM_MESSAGE_MAX];
    for (int count = 0; count < STREAM_WINDOW && !client_socket_is_behind(socket); count++) {
        ssize_t length = recv(carrier->keeper, message, sizeof message, 0);
        /* A keeper that hangs up with input unread resets the connection, yet its last words follow. */
        if (length < 0 && errno == ECONNRESET)
            continue;
        if (length <= 0)
            return length < 0 && errno == EAGAIN;
        client_socket_send(socket, (struct bytes){message, (size_t)length});
    }
    return true;
}

static void carry(struct carrier *carrier)
{
    struct error error;
    pass_to_keeper(carrier, (struct bytes){carrier->notice, strlen(carrier->notice)});
    struct client_socket *socket =
        client_socket_open(carrier->client, carrier->path, carrier->server, pass_to_keeper, carrier, &error);
    if (!socket) {
        log_warn("cannot open a stream: %s", error.message);
        return;
    }
    for (bool goes_on = true; goes_on;) {
        struct pollfd fds[] = {client_socket_pollfd(socket),
                               {client_socket_is_behind(socket) ? -1 : carrier->keeper, POLLIN}};
        goes_on = client_wait(carrier->client, fds, G_N_ELEMENTS(fds), CLIENT_SOCKET_WAIT_MS) &&
                  client_socket_move(socket, &error) && (!fds[1].revents || pass_to_server(carrier, socket));
    }
    client_socket_close(socket);
}

/* With the lock. Returns how many the user has then. */
static long add_to_count(struct carriers *carriers, const char *user, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(carriers->counts, user)) + change;
    if (count > 0)
        g_hash_table_insert(carriers->counts, g_strdup(user), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(carriers->counts, user);
    carriers->count += change;
    return count;
}

static void free_carrier(struct carrier *carrier)
{
    struct carriers *carriers = carrier->carriers;
    pthread_mutex_lock(&carriers->lock);
    list_remove(&carrier->link);
    if (carrier->keeper >= 0)
        close(carrier->keeper);
    client_free(carrier->client);
    g_free(carrier->path);
    g_free(carrier->server);
    cJSON_free(carrier->notice);
    add_to_count(carriers, carrier->user, -1);
    g_free(carrier->user);
    g_free(carrier);
    pthread_cond_signal(&carriers->has_left);
    pthread_mutex_unlock(&carriers->lock);
}

static void *run_thread(void *carrier)
{
    carry(carrier);
    free_carrier(carrier);
    return NULL;
}

/* A user may hold half of what the others leave, so each newcomer finds some. Both counts include this one. */
static bool start(struct carrier *carrier, long count, long users_count, struct error *error)
{
    const struct carriers *carriers = carrier->carriers;
    if (users_count > MIN(CARRIERS_MAX, sysconf(_SC_OPEN_MAX) / 2 / FDS_PER_CARRIER) - count)
        return error_set(error, ERROR_UNAVAILABLE, "the node has %ld open already, and %ld of them are for %s",
                         count - 1, users_count - 1, carrier->user);
    if ((carrier->keeper = channel_connect(carriers->data_dir, STREAM_SOCKET_NAME, SOCK_SEQPACKET)) < 0)
        return error_system(error, "cannot reach the keeper");
    if (!(carrier->client = client_copy(carriers->client, error)))
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GThread) thread = g_thread_try_new("carrier", run_thread, carrier, &failure);
    return thread || error_set(error, ERROR_SYSTEM, "%s", failure->message);
}

void carriers_take_answer(struct carriers *carriers, const cJSON *answer, const char *server)
{
    JSON_EACH(notice, json_get(answer, "streams")) {
        g_autofree char *id = g_uri_escape_string(json_get_text(notice, "id", ""), NULL, FALSE);
        struct carrier *carrier = g_new(struct carrier, 1);
        *carrier = (struct carrier){carriers,
                                    .path = g_strdup_printf("/v1/nodes/%s/streams/%s", carriers->node, id),
                                    .server = g_strdup(server),
                                    .notice = cJSON_PrintUnformatted(notice),
                                    .keeper = -1,
                                    .user = g_strdup(json_get_text(notice, "user", ""))};
        pthread_mutex_lock(&carriers->lock);
        list_append(&carriers->all, &carrier->link);
        long users_count = add_to_count(carriers, carrier->user, 1), count = carriers->count;
        pthread_mutex_unlock(&carriers->lock);
        struct error error;
        if (start(carrier, count, users_count, &error))
            continue;
        log_warn("cannot open a stream: %s", error.message);
        free_carrier(carrier);
    }
}
