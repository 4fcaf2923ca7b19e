#include "storage/messages/inbox.h"

#include <inttypes.h>

enum { WRITES_MAX = 256 };

/* A full Redis must still take the reports that let work end. The inbox expires when nobody waits for an answer. */
static struct store_script post_script = {
    // clang-format off
    "#!lua flags=allow-oom\n"
    STORE_LUA_CHECK_COMMANDS
    "for _, write in ipairs(ARGV) do redis.call('RPUSH', KEYS[1], write) end\n"
    "return redis.call('PEXPIRE', KEYS[1], 10000)\n",
    // clang-format on
};

static char *inbox_key(const struct store *store, uint64_t leadership)
{
    return g_strdup_printf("%s:%" PRIu64, store->keys.inbox, leadership);
}

bool store_inbox_post(struct store_connection *connection, uint64_t leadership, const GPtrArray *writes,
                      struct error *error)
{
    g_autofree char *key = inbox_key(connection->store, leadership);
    g_autofree struct bytes *words = g_new(struct bytes, 1 + writes->len);
    words[0] = store_word(key);
    for (guint i = 0; i < writes->len; i++)
        words[1 + i].data = g_bytes_get_data(writes->pdata[i], &words[1 + i].length);
    g_autoptr(redisReply) reply = store_call_script(connection, &post_script, 1, words, 1 + writes->len, error);
    return reply != NULL;
}

bool store_inbox_take(struct store_connection *connection, uint64_t leadership, int wait_ms, GPtrArray *writes,
                      struct error *error)
{
    g_autofree char *key = inbox_key(connection->store, leadership);
    g_autoptr(redisReply) reply =
        store_call(connection, error, "BLMPOP %de-3 1 %s LEFT COUNT %d", wait_ms, key, WRITES_MAX);
    if (!reply)
        return false;
    const redisReply *items = reply_item(reply, 1);
    for (size_t i = 0; i < items->elements; i++) {
        struct bytes write = reply_bytes(items->element[i]);
        g_ptr_array_add(writes, g_bytes_new(write.data, write.length));
    }
    return true;
}
