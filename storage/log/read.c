#include "storage/log/read.h"

bool store_log_read(struct store_connection *connection, struct store_position *position, int wait_ms,
                    GPtrArray *entries, bool *broken, struct error *error)
{
    const char *log = connection->store->keys.log, *after = STORE_NUMBER(position->sequence).data;
    g_autoptr(redisReply) reply =
        wait_ms > 0 ? store_call(connection, error, "XREAD COUNT %d BLOCK %d STREAMS %s %s", STORE_LOG_PAGE, wait_ms,
                                 log, after)
                    : store_call(connection, error, "XREAD COUNT %d STREAMS %s %s", STORE_LOG_PAGE, log, after);
    if (!reply)
        return false;

    /* [[key, [[id, [leadership, entry]], ...]]] */
    const redisReply *items = reply_item(reply_item(reply, 0), 1);
    for (size_t i = 0; i < items->elements; i++) {
        struct bytes encoded = reply_bytes(reply_item(reply_item(items->element[i], 1), 1));
        struct store_entry *entry = store_entry_decode(g_string_new_len(encoded.data, (gssize)encoded.length));
        /* XREAD skips trimmed entries silently. */
        if (!entry || !store_entry_follows(entry, *position)) {
            store_entry_free(entry);
            *broken = true;
            break;
        }
        *position = entry->position;
        g_ptr_array_add(entries, entry);
    }
    return true;
}
