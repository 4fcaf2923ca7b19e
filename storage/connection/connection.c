#include "storage/connection/connection.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "storage/connection/sentinel.h"
#include "storage/private_redis/private_redis.h"
#include "storage/transport/login.h"

enum { TIMEOUT_MS = 5000 };

static const struct {
    const char *word, *meaning;
} refusals[] = {
    {"LOADING", "is loading its data"},
    {"READONLY", "is read-only; name the primary, or use Sentinel"},
    {"MASTERDOWN", "is a replica without its primary"},
    {"NOREPLICAS", "has too few replicas to take writes"},
    {"MISCONF", "cannot write to its disk"},
    {"OOM", "is out of memory"},
    {"BUSY", "is busy with a script"},
    {"NOAUTH", "wants a password; put it in the URL, as user:password@"},
    {"NOPERM", "denies this user something; it needs Berth's keys, channels and commands"},
};

void store_disconnect(struct store_connection *connection)
{
    redis_socket_close(g_steal_pointer(&connection->socket));
    connection->subscribed = connection->hides_config = false;
    connection->found_fit_at_ms = 0;
}

static void explain(const struct store *store, const redisReply *refusal, struct error *error)
{
    /* A Redis that syncs every write exits when one fails, so a full disk shows only as a Redis that comes and goes. */
    if (store->private_redis && !private_redis_has_room(store->private_redis, error))
        return;
    if (!refusal) {
        error_set(error, ERROR_UNAVAILABLE, "cannot reach %s: %s", store->name, error->message);
        return;
    }
    const char *meaning = "refuses a command";
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (reply_is_error(refusal, refusals[i].word))
            meaning = refusals[i].meaning;
    error_set(error, ERROR_UNAVAILABLE, "%s %s (%.300s)", store->name, meaning, refusal->str);
}

/* Takes what the socket gave: NULL with the cause in `error`, or any reply. */
static redisReply *check_reply(struct store_connection *connection, redisReply *reply, struct error *error)
{
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return reply;
    store_disconnect(connection);
    connection->refused = reply != NULL;
    /* A Sentinel that is cut off from the others goes on naming a primary that they have replaced. */
    if (!reply || reply_is_error(reply, "READONLY"))
        connection->store->sentinel++;
    explain(connection->store, reply, error);
    freeReplyObject(reply);
    return NULL;
}

static redisReply *open_socket(struct store_connection *connection, struct error *error)
{
    struct store *store = connection->store;
    struct store_primary primary = {store->url->addresses[0]};
    if (store->url->master && !sentinel_find_primary(store, &primary, error))
        return NULL;
    connection->primary_changes = primary.primary_changes;
    struct redis_socket_options options = {store->authorities, store->interrupt_fd, TIMEOUT_MS};
    connection->socket = redis_socket_open(&primary.address, options, error);
    if (!connection->socket || !login_send(connection->socket, store->url, error))
        return NULL;
    if (store->url->database)
        return redis_socket_call(connection->socket, error, "SELECT %u", store->url->database);
    return redis_socket_call(connection->socket, error, "PING");
}

bool store_connect(struct store_connection *connection, struct error *error)
{
    /* Input that nobody asked for is the end of the stream: Redis restarted, or closed an idle connection. */
    if (connection->socket && connection->primary_changes == connection->store->primary_changes &&
        (connection->subscribed || !redis_socket_has_input(connection->socket, 0)))
        return true;
    store_disconnect(connection);
    g_autoptr(redisReply) greeting = check_reply(connection, open_socket(connection, error), error);
    return greeting != NULL;
}

redisReply *store_call(struct store_connection *connection, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redis_socket_call_list(connection->socket, error, format, arguments);
    va_end(arguments);
    return check_reply(connection, reply, error);
}

/* A commit has thousands of words, and hiredis would call sprintf for each. */
static void append_header(GString *command, char type, size_t number)
{
    char header[24], *start = header + sizeof header;
    *--start = '\n';
    *--start = '\r';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    *--start = type;
    buffer_append(command, start, (size_t)(header + sizeof header - start));
}

static void append_words(GString *command, const struct bytes *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        append_header(command, '$', words[i].length);
        buffer_append(command, words[i].data, words[i].length);
        buffer_append_text(command, "\r\n");
    }
}

static redisReply *exchange(struct redis_socket *socket, const struct bytes *prefix, size_t prefix_count,
                            const struct bytes *rest, size_t rest_count, struct error *error)
{
    g_autoptr(GString) command = g_string_sized_new(64 * (prefix_count + rest_count));
    append_header(command, '*', prefix_count + rest_count);
    append_words(command, prefix, prefix_count);
    append_words(command, rest, rest_count);
    return redis_socket_send(socket, bytes_of(command), error) ? redis_socket_receive(socket, error) : NULL;
}

redisReply *store_call_script(struct store_connection *connection, struct store_script *script, unsigned key_count,
                              const struct bytes *words, size_t word_count, struct error *error)
{
    if (g_once_init_enter(&script->digest))
        g_once_init_leave(&script->digest, g_compute_checksum_for_string(G_CHECKSUM_SHA1, script->source, -1));

    struct bytes prefix[] = {store_word("EVALSHA"), store_word(script->digest), STORE_NUMBER(key_count)};
    redisReply *reply = exchange(connection->socket, prefix, G_N_ELEMENTS(prefix), words, word_count, error);
    if (reply && reply_is_error(reply, "NOSCRIPT")) {
        freeReplyObject(reply);
        prefix[0] = store_word("EVAL");
        prefix[1] = store_word(script->source);
        reply = exchange(connection->socket, prefix, G_N_ELEMENTS(prefix), words, word_count, error);
    }
    return check_reply(connection, reply, error);
}

redisReply *store_receive(struct store_connection *connection, struct error *error)
{
    return check_reply(connection, redis_socket_receive(connection->socket, error), error);
}

redisReply *store_call_optional(struct store_connection *connection, const char *command, struct error *error)
{
    redisReply *reply = redis_socket_call(connection->socket, error, command);
    bool is_withheld = reply && (reply_is_error(reply, "NOPERM") || reply_is_error(reply, "ERR"));
    return is_withheld ? reply : check_reply(connection, reply, error);
}

struct bytes store_word(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

struct bytes store_number_word(char out[24], uint64_t number)
{
    return (struct bytes){out, (size_t)g_snprintf(out, 24, "%" PRIu64, number)};
}
