#include "storage/snapshot/counts.h"

#include <string.h>

static const char count_prefix[] = "count:";

bool store_counts_read(struct store_connection *connection, struct store_counts *counts, struct error *error)
{
    *counts = (struct store_counts){.by_kind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autoptr(redisReply) meta = store_call(connection, error, "HGETALL %s", connection->store->keys.meta);
    if (!meta)
        return false;
    int64_t counted = -1;
    for (size_t i = 0; i + 1 < meta->elements; i += 2) {
        const char *name = reply_text(meta->element[i]);
        int64_t number = reply_number(meta->element[i + 1]);
        if (g_str_has_prefix(name, count_prefix))
            g_hash_table_insert(counts->by_kind, g_strdup(name + strlen(count_prefix)),
                                GSIZE_TO_POINTER(MAX(number, 0)));
        else if (g_str_equal(name, "counted"))
            counted = number;
        else if (g_str_equal(name, "leadership"))
            counts->position.leadership = (uint64_t)number;
        else if (g_str_equal(name, "sequence"))
            counts->position.sequence = (uint64_t)number;
    }
    if (counted != (int64_t)counts->position.sequence)
        g_hash_table_remove_all(counts->by_kind);
    return true;
}

void store_counts_release(struct store_counts *counts)
{
    g_clear_pointer(&counts->by_kind, g_hash_table_unref);
}

static bool check_count(const struct store *store, const char *kind, size_t held, size_t count, struct error *error)
{
    return held >= count ||
           error_set_code(error, ERROR_UNAVAILABLE, "store_damaged",
                          "%s has lost records: it holds %zu of the %zu %.40s that were committed. Restore a backup "
                          "into an empty store",
                          store->name, held, count, kind);
}

bool store_counts_check(const struct store *store, const struct store_counts *counts,
                        const struct store_snapshot *snapshot, struct error *error)
{
    GHashTableIter iterator;
    gpointer kind, count;
    for (g_hash_table_iter_init(&iterator, counts->by_kind); g_hash_table_iter_next(&iterator, &kind, &count);)
        if (!check_count(store, kind, store_snapshot_count(snapshot, kind), GPOINTER_TO_SIZE(count), error))
            return false;
    return true;
}

bool store_counts_check_kind(struct store_connection *connection, const char *kind, struct error *error)
{
    static struct store_script script = {
        "#!lua flags=no-writes\n"
        "local function meta(field) return redis.call('HGET', KEYS[1], field) end\n"
        "local count = meta('counted') == meta('sequence') and tonumber(meta('count:' .. ARGV[1]))\n"
        "return {redis.call('HLEN', KEYS[2]), count or 0}\n"};
    g_autofree char *hash = store_records_key(connection->store, kind);
    struct bytes words[] = {store_word(connection->store->keys.meta), store_word(hash), store_word(kind)};
    g_autoptr(redisReply) reply = store_call_script(connection, &script, 2, words, G_N_ELEMENTS(words), error);
    return reply && check_count(connection->store, kind, (size_t)reply_number(reply_item(reply, 0)),
                                (size_t)MAX(reply_number(reply_item(reply, 1)), 0), error);
}
