#include "storage/messages/relay.h"

#include "storage/transport/socket.h"

enum { MESSAGES_MAX = 64 };

static char *channel_of(const struct store *store, const char *replica)
{
    return g_strjoin(":", store->keys.relay, replica, NULL);
}

bool store_relay_send(struct store_connection *connection, const char *to, struct bytes message, struct error *error)
{
    g_autofree char *channel = channel_of(connection->store, to);
    g_autoptr(redisReply) reply = store_call(connection, error, "PUBLISH %s %b", channel, message.data, message.length);
    return reply != NULL;
}

bool store_relay_subscribe(struct store_connection *connection, const char *replica, struct error *error)
{
    g_autofree char *own = channel_of(connection->store, replica);
    g_autoptr(redisReply) first = store_call(connection, error, "SUBSCRIBE %s %s", connection->store->keys.relay, own);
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
    for (unsigned i = 0; i < MESSAGES_MAX && redis_socket_has_input(connection->socket, 0); i++)
        if (!take_message(store_receive(connection, error), messages))
            return false;
    return true;
}
