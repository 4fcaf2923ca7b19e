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

bool store_counts_check(const struct store *store, const struct store_counts *counts,
                        const struct store_snapshot *snapshot, struct error *error)
{
    GHashTableIter iterator;
    gpointer kind, count;
    for (g_hash_table_iter_init(&iterator, counts->by_kind); g_hash_table_iter_next(&iterator, &kind, &count);) {
        size_t held = store_snapshot_count(snapshot, kind);
        if (held < GPOINTER_TO_SIZE(count))
            return error_set_code(error, ERROR_UNAVAILABLE, "store_damaged",
                                  "%s has lost records: it holds %zu of the %zu %.40s that were committed. Restore a "
                                  "backup into an empty store",
                                  store->name, held, GPOINTER_TO_SIZE(count), (const char *)kind);
    }
    return true;
}
