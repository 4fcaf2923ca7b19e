#include "storage/restore.h"

enum { PAGE_RECORDS = 1000 };

static void add_word(GArray *words, struct bytes word)
{
    g_array_append_val(words, word);
}

static bool succeeded(redisReply *reply)
{
    bool present = reply != NULL;
    freeReplyObject(reply);
    return present;
}

static bool refuse_used(const struct store *store, struct error *error)
{
    return error_set(error, ERROR_CONFLICT,
                     "%s is not empty: it already holds a cluster. Restore into a new data directory, or another Redis "
                     "or --redis-prefix, before any server uses it",
                     store->name);
}

/* The watch fails the transaction if a server begins a cluster meanwhile. */
static bool watch_empty(struct store_connection *connection, struct error *error)
{
    const struct store *store = connection->store;
    if (!succeeded(store_call(connection, error, "WATCH %s", store->keys.meta)))
        return false;
    g_autoptr(redisReply) found =
        store_call(connection, error, "EXISTS %s %s %s", store->keys.meta, store->keys.log, store->keys.kinds);
    return found && (reply_number(found) == 0 || refuse_used(store, error));
}

static bool queue_records(struct store_connection *connection, const GArray *records, struct error *error)
{
    for (guint i = 0; i < records->len;) {
        const char *kind = g_array_index(records, struct store_record, i).kind;
        g_autofree char *key = store_records_key(connection->store, kind);
        g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct bytes));
        add_word(words, store_word("HSET"));
        add_word(words, store_word(key));
        for (guint end = MIN(i + PAGE_RECORDS, records->len); i < end; i++) {
            const struct store_record *record = &g_array_index(records, struct store_record, i);
            if (record->kind != kind)
                break;
            add_word(words, record->key);
            add_word(words, record->value);
        }
        if (!succeeded(store_call_words(connection, words, error)) ||
            !succeeded(store_call(connection, error, "SADD %s %s", connection->store->keys.kinds, kind)))
            return false;
    }
    return true;
}

/* The new leadership makes any replica that still remembers the old history load afresh. */
static bool queue_head(struct store_connection *connection, const struct store_head *head, struct error *error)
{
    return succeeded(store_call(connection, error, "HSET %s cluster %s format %d leadership %s sequence %s",
                                connection->store->keys.meta, head->cluster, STORE_FORMAT,
                                STORE_NUMBER(store_new_id()).data, STORE_NUMBER(head->position.sequence).data));
}

bool store_restore(struct store_connection *connection, const struct store_snapshot *snapshot, struct error *error)
{
    if (!watch_empty(connection, error) || !succeeded(store_call(connection, error, "MULTI")) ||
        !queue_records(connection, snapshot->records, error) || !queue_head(connection, &snapshot->head, error))
        return false;
    g_autoptr(redisReply) results = store_call(connection, error, "EXEC");
    if (!results)
        return false;
    if (results->type != REDIS_REPLY_ARRAY)
        return refuse_used(connection->store, error);
    return store_await_replicas(connection, error);
}
