#include "storage/log/meta.h"

#include <inttypes.h>
#include <sodium.h>

/* A script that does not declare `no-writes` is refused by a Redis that could not take one. */
static struct store_script read_script = {
    "#!lua flags=allow-oom\n"
    "local head = redis.call('HMGET', KEYS[1], 'cluster', 'format', 'leadership', 'sequence')\n"
    "head[5] = redis.call('PTTL', KEYS[2])\n"
    "return head\n"};

static struct store_script create_script = {
    // clang-format off
    "#!lua flags=allow-oom\n"
    STORE_LUA_CHECK_COMMANDS
    "if ARGV[4] == '1' and redis.call('EXISTS', unpack(KEYS)) == 0 then\n"
    "  redis.call('HSET', KEYS[1], 'cluster', ARGV[1], 'format', ARGV[2], 'leadership', ARGV[3], 'sequence', 0)\n"
    "end\n"
    "return 1\n",
    // clang-format on
};

uint64_t store_new_id(void)
{
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    return MAX(id >> 1, 1);
}

bool store_meta_read(struct store_connection *connection, struct store_meta *meta, struct error *error)
{
    const struct store *store = connection->store;
    struct bytes keys[] = {store_word(store->keys.meta), store_word(store->keys.leader)};
    g_autoptr(redisReply) reply = store_call_script(connection, &read_script, 2, keys, 2, error);
    if (!reply)
        return false;
    g_strlcpy(meta->cluster, reply_text(reply_item(reply, 0)), sizeof meta->cluster);
    meta->format = reply_number(reply_item(reply, 1));
    meta->head.leadership = (uint64_t)reply_number(reply_item(reply, 2));
    meta->head.sequence = (uint64_t)reply_number(reply_item(reply, 3));
    meta->lease_ms = MAX(reply_number(reply_item(reply, 4)), 0);
    return true;
}

bool store_is_empty(struct store_connection *connection, bool *is_empty, struct error *error)
{
    const struct store *store = connection->store;
    g_autoptr(redisReply) found =
        store_call(connection, error, "EXISTS %s %s %s", store->keys.meta, store->keys.log, store->keys.kinds);
    if (!found)
        return false;
    *is_empty = reply_number(found) == 0;
    g_autofree char *pattern = store_records_key(store, "*");
    for (char cursor[24] = "0"; *is_empty;) {
        g_autoptr(redisReply) page = store_call(connection, error, "SCAN %s MATCH %s COUNT 10000", cursor, pattern);
        if (!page)
            return false;
        *is_empty = reply_item(page, 1)->elements == 0;
        g_strlcpy(cursor, reply_text(reply_item(page, 0)), sizeof cursor);
        if (g_str_equal(cursor, "0"))
            break;
    }
    return true;
}

bool store_meta_create(struct store_connection *connection, struct error *error)
{
    const struct store *store = connection->store;
    bool is_empty;
    if (!store_is_empty(connection, &is_empty, error))
        return false;
    g_autofree char *cluster = g_strdup_printf("%016" PRIx64, store_new_id());
    struct bytes words[] = {
        store_word(store->keys.meta), store_word(store->keys.log),  store_word(store->keys.kinds), store_word(cluster),
        STORE_NUMBER(STORE_FORMAT),   STORE_NUMBER(store_new_id()), STORE_NUMBER(is_empty),
    };
    g_autoptr(redisReply) reply = store_call_script(connection, &create_script, 3, words, G_N_ELEMENTS(words), error);
    return reply != NULL;
}

bool store_meta_check(const struct store *store, const struct store_meta *meta, const char *cluster,
                      struct error *error)
{
    if (!meta->cluster[0] && cluster[0])
        return error_set_code(error, ERROR_UNAVAILABLE, "store_emptied",
                              "%s was emptied: it no longer holds cluster %s. Restore a backup, or restart this server "
                              "to begin an empty cluster",
                              store->name, cluster);
    if (!meta->cluster[0])
        return error_set_code(error, ERROR_UNAVAILABLE, "store_damaged",
                              "%s has lost the key %s, and holds only part of a cluster. Delete the other keys of that "
                              "prefix and restore a backup, or use another --redis-prefix",
                              store->name, store->keys.meta);
    if (meta->format > STORE_FORMAT)
        return error_set_code(error, ERROR_UNAVAILABLE, "store_newer",
                              "%s holds a store of the newer format %" PRId64 ", and this release reads format %d. "
                              "Upgrade this server",
                              store->name, meta->format, STORE_FORMAT);
    if (cluster[0] && !g_str_equal(meta->cluster, cluster))
        return error_set_code(error, ERROR_UNAVAILABLE, "store_replaced",
                              "%s now holds cluster %s in place of %s. Restart this server to join it", store->name,
                              meta->cluster, cluster);
    return true;
}
