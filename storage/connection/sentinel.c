#include "storage/connection/sentinel.h"

#include <string.h>

#include "base/log.h"
#include "storage/transport/login.h"

enum { TIMEOUT_MS = 1000 };

static redisReply *ask_for_primary(const struct store_url *url, struct redis_socket *socket, struct error *error)
{
    static const char question[] = "SENTINEL get-master-addr-by-name %s";
    redisReply *reply = redis_socket_call(socket, error, question, url->master);
    /* The URL's password is the primary's. Sentinels often have none, so it is offered only on demand. */
    if (reply && reply_is_error(reply, "NOAUTH") && url->password) {
        freeReplyObject(reply);
        reply = login_send(socket, url, error) ? redis_socket_call(socket, error, question, url->master) : NULL;
    }
    return reply;
}

static bool ask(struct store *store, const struct store_address *sentinel, struct store_address *primary,
                struct error *error)
{
    struct redis_socket_options options = {store->authorities, store->interrupt_fd, TIMEOUT_MS};
    struct redis_socket *socket = redis_socket_open(sentinel, options, error);
    g_autoptr(redisReply) reply = socket ? ask_for_primary(store->url, socket, error) : NULL;
    redis_socket_close(socket);
    if (!reply)
        return false;
    if (reply->type == REDIS_REPLY_ERROR)
        return error_set(error, ERROR_UNAVAILABLE, "%s", reply->str);
    int64_t port = reply_number(reply_item(reply, 1));
    if (port < 1 || port > UINT16_MAX)
        return error_set(error, ERROR_UNAVAILABLE, "it knows no master named %s", store->url->master);
    g_strlcpy(primary->host, reply_text(reply_item(reply, 0)), sizeof primary->host);
    primary->port = (int)port;
    return true;
}

static unsigned note_primary(struct store *store, const struct store_address *primary)
{
    pthread_mutex_lock(&store->primary_lock);
    if (store->primary.port != primary->port || strcmp(store->primary.host, primary->host) != 0) {
        log_info("the Redis primary is %s:%d", primary->host, primary->port);
        store->primary = *primary;
        store->primary_changes++;
        store->replicated_at_ms = 0;
    }
    unsigned primary_changes = store->primary_changes;
    pthread_mutex_unlock(&store->primary_lock);
    return primary_changes;
}

bool sentinel_find_primary(struct store *store, struct store_primary *primary, struct error *error)
{
    const struct store_url *url = store->url;
    unsigned first = store->sentinel, index = first;
    for (unsigned i = 0; i < url->address_count; i++) {
        index = (first + i) % url->address_count;
        if (ask(store, &url->addresses[index], &primary->address, error)) {
            store->sentinel = index;
            primary->primary_changes = note_primary(store, &primary->address);
            return true;
        }
    }
    return error_set(error, ERROR_UNAVAILABLE, "no Sentinel names the primary (%s:%d: %s)", url->addresses[index].host,
                     url->addresses[index].port, error->message);
}
