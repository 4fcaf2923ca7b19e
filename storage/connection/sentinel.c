#include "storage/connection/sentinel.h"

#include <string.h>

#include "base/log.h"
#include "storage/transport/login.h"

enum { PATIENCE_MS = 1000 };

static redisReply *ask_for_primary(const struct store_url *url, struct wire *wire, struct error *error)
{
    static const char question[] = "SENTINEL get-master-addr-by-name %s";
    redisReply *reply = wire_call(wire, error, question, url->master);
    /* The URL's password is the primary's. Sentinels often have none, so it is offered only on demand. */
    if (reply && reply_is_error(reply, "NOAUTH") && url->password) {
        freeReplyObject(reply);
        reply = login_send(wire, url, error) ? wire_call(wire, error, question, url->master) : NULL;
    }
    return reply;
}

static bool ask(struct store *store, const struct store_address *sentinel, struct store_address *primary,
                struct error *error)
{
    struct wire_options options = {store->authorities, store->interrupt_fd, PATIENCE_MS};
    struct wire *wire = wire_open(sentinel, options, error);
    g_autoptr(redisReply) reply = wire ? ask_for_primary(store->url, wire, error) : NULL;
    wire_close(wire);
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
        store->moves++;
        store->replicated_at_ms = 0;
    }
    unsigned moves = store->moves;
    pthread_mutex_unlock(&store->primary_lock);
    return moves;
}

bool sentinel_find_primary(struct store *store, struct store_primary *primary, struct error *error)
{
    const struct store_url *url = store->url;
    unsigned first = store->sentinel, index = first;
    for (unsigned i = 0; i < url->address_count; i++) {
        index = (first + i) % url->address_count;
        if (ask(store, &url->addresses[index], &primary->address, error)) {
            store->sentinel = index;
            primary->moves = note_primary(store, &primary->address);
            return true;
        }
    }
    return error_set(error, ERROR_UNAVAILABLE, "no Sentinel names the primary (%s:%d: %s)", url->addresses[index].host,
                     url->addresses[index].port, error->message);
}
