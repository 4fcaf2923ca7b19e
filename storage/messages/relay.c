#include "storage/messages/relay.h"

#include "storage/transport/socket.h"

/* What one call receives is handled in one turn of the loop. */
enum { MESSAGES_MAX = 64, RECEIVED_BYTES_MAX = 512 << 10 };

static char *channel_of(const struct store *store, enum store_lane lane, const char *replica)
{
    return lane == STORE_LANE_STREAMS ? g_strjoin(":", store->keys.relay, "streams", replica, NULL)
                                      : g_strjoin(":", store->keys.relay, replica, NULL);
}

bool store_relay_send(struct store_connection *connection, enum store_lane lane, const char *to, struct bytes message,
                      struct error *error)
{
    /* A plain PUBLISH joins the queue for Redis's replicas, in which a commit that waits for one would stand
     * behind bulk data. A script can keep it out, though Lua takes several times as long over each byte. */
    const struct store *store = connection->store;
    bool commits_wait = store->wait > 0 || store->url->master;
    static struct store_script unreplicated = {"redis.set_repl(redis.REPL_NONE)\n"
                                               "return redis.call('PUBLISH', ARGV[1], ARGV[2])"};
    g_autofree char *channel = channel_of(connection->store, lane, to);
    const struct bytes words[] = {store_word(channel), message};
    g_autoptr(redisReply) reply =
        lane == STORE_LANE_STREAMS && commits_wait
            ? store_call_script(connection, &unreplicated, 0, words, G_N_ELEMENTS(words), error)
            : store_call(connection, error, "PUBLISH %s %b", channel, message.data, message.length);
    return reply != NULL;
}

bool store_relay_subscribe(struct store_connection *connection, enum store_lane lane, const char *replica,
                           struct error *error)
{
    g_autofree char *all = channel_of(connection->store, lane, NULL),
                    *own = channel_of(connection->store, lane, replica);
    g_autoptr(redisReply) first = store_call(connection, error, "SUBSCRIBE %s %s", all, own);
    g_autoptr(redisReply) second = first ? store_receive(connection, error) : NULL;
    connection->subscribed = second != NULL;
    return connection->subscribed;
}

/* Takes the reply, which may also be the answer to a PING. */
static bool take_message(redisReply *reply, GPtrArray *messages)
{
    if (!reply)
        return false;
    if (g_str_equal(reply_text(reply_item(reply, 0)), "message")) {
        struct bytes message = reply_bytes(reply_item(reply, 2));
        g_ptr_array_add(messages, g_bytes_new(message.data, message.length));
    }
    freeReplyObject(reply);
    return true;
}

bool store_relay_receive(struct store_connection *connection, int wait_ms, GPtrArray *messages, struct error *error)
{
    /* A quiet channel and a dead connection look alike. */
    if (!redis_socket_has_input(connection->socket, wait_ms))
        return take_message(store_call(connection, error, "PING"), messages);
    size_t bytes = 0;
    for (unsigned i = 0;
         i < MESSAGES_MAX && bytes < RECEIVED_BYTES_MAX && redis_socket_has_input(connection->socket, 0); i++) {
        redisReply *reply = store_receive(connection, error);
        bytes += reply ? reply_bytes(reply_item(reply, 2)).length : 0;
        if (!take_message(reply, messages))
            return false;
    }
    return true;
}
