/* Redis limits the size of a transaction. So the records go, a page at a time, into hashes of the restore's own, which
 * expire if it dies. One last script gives them their real names. */
#include "storage/snapshot/restore.h"

#include <inttypes.h>

#include "storage/connection/replication.h"

enum { PAGE_RECORDS = 1000, PAGE_BYTES = 4 << 20 };

/* Its keys are all the restore's hashes. Its arguments are the number of one of them, and that one's fields. */
static struct store_script page_script = {"#!lua\n"
                                          "redis.call('HSET', KEYS[tonumber(ARGV[1])], unpack(ARGV, 2))\n"
                                          "for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, 60) end\n"
                                          "return 1\n"};

static struct store_script discard_script = {"#!lua flags=allow-oom\n"
                                             "for _, key in ipairs(KEYS) do redis.call('DEL', key) end\n"
                                             "return 1\n"};

/* After the first three keys and four arguments, each kind has two keys (from and to) and two arguments (its name and
 * its count). */
static struct store_script finish_script = {
    // clang-format off
    "#!lua flags=allow-oom\n"
    "local meta, log, kinds = unpack(KEYS, 1, 3)\n"
    "local cluster, format, leadership, sequence = unpack(ARGV, 1, 4)\n"
    STORE_LUA_CHECK_COMMANDS
    "if redis.call('EXISTS', meta, log, kinds) > 0 then return 'used' end\n"
    "for at = 4, #KEYS, 2 do\n"
    "  if redis.call('HLEN', KEYS[at]) ~= tonumber(ARGV[at + 2]) then return 'lost' end\n"
    "end\n"
    "for at = 4, #KEYS, 2 do\n"
    "  redis.call('PERSIST', KEYS[at])\n"
    "  redis.call('RENAME', KEYS[at], KEYS[at + 1])\n"
    "  redis.call('SADD', kinds, ARGV[at + 1])\n"
    "  redis.call('HSET', meta, 'count:' .. ARGV[at + 1], ARGV[at + 2])\n"
    "end\n"
    "redis.call('HSET', meta, 'cluster', cluster, 'format', format, 'leadership', leadership, 'sequence', sequence,\n"
    "           'counted', sequence)\n"
    "return 'restored'\n",
    // clang-format on
};

struct restore {
    struct store_connection *connection;
    const struct store_snapshot *snapshot;
    GPtrArray *kinds;    /* the snapshot's */
    GArray *hashes;      /* of struct bytes: where the records of each kind wait */
    GStringChunk *texts; /* what words point into */
};

static void add_word(GArray *words, struct bytes word)
{
    g_array_append_val(words, word);
}

static struct bytes keep(struct restore *restore, const char *text)
{
    return store_word(g_string_chunk_insert_const(restore->texts, text));
}

static redisReply *call(struct restore *restore, struct store_script *script, unsigned key_count, const GArray *words,
                        struct error *error)
{
    return store_call_script(restore->connection, script, key_count, (const void *)words->data, words->len, error);
}

static void name_hashes(struct restore *restore)
{
    const GArray *records = restore->snapshot->records;
    uint64_t id = store_new_id();
    for (guint i = 0; i < records->len;) {
        const char *kind = g_array_index(records, struct store_record, i).kind;
        g_autofree char *key = g_strdup_printf("%s:%" PRIu64 ":%s", restore->connection->store->keys.restore, id, kind);
        g_ptr_array_add(restore->kinds, (gpointer)kind);
        add_word(restore->hashes, keep(restore, key));
        i += store_snapshot_count(restore->snapshot, kind);
    }
}

static bool refuse_used(const struct store *store, struct error *error)
{
    return error_set(error, ERROR_CONFLICT,
                     "%s is not empty: it already holds a cluster. Restore into a new data directory, or another Redis "
                     "or --redis-prefix, before any server uses it",
                     store->name);
}

static bool send_kind(struct restore *restore, guint index, struct error *error)
{
    const struct store_snapshot *snapshot = restore->snapshot;
    const char *kind = restore->kinds->pdata[index];
    guint at = store_snapshot_find(snapshot, kind), end = at + store_snapshot_count(snapshot, kind);
    while (at < end) {
        g_autoptr(GArray) words = g_array_copy(restore->hashes);
        add_word(words, keep(restore, STORE_NUMBER(index + 1).data));
        for (size_t count = 0, bytes = 0; at < end && count < PAGE_RECORDS && bytes < PAGE_BYTES; at++, count++) {
            const struct store_record *record = &g_array_index(snapshot->records, struct store_record, at);
            add_word(words, record->key);
            add_word(words, record->value);
            bytes += record->value.length;
        }
        g_autoptr(redisReply) reply = call(restore, &page_script, restore->hashes->len, words, error);
        if (!reply || !store_await_replicas(restore->connection, error))
            return false;
    }
    return true;
}

/* The new leadership makes any replica that still remembers the old history load afresh. */
static bool finish(struct restore *restore, struct error *error)
{
    const struct store *store = restore->connection->store;
    const struct store_meta *meta = &restore->snapshot->meta;
    struct bytes keys[] = {store_word(store->keys.meta), store_word(store->keys.log), store_word(store->keys.kinds)};
    struct bytes arguments[] = {store_word(meta->cluster), STORE_NUMBER(STORE_FORMAT), STORE_NUMBER(store_new_id()),
                                STORE_NUMBER(meta->head.sequence)};
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct bytes));
    g_array_append_vals(words, keys, G_N_ELEMENTS(keys));
    for (guint i = 0; i < restore->kinds->len; i++) {
        g_autofree char *key = store_records_key(store, restore->kinds->pdata[i]);
        add_word(words, g_array_index(restore->hashes, struct bytes, i));
        add_word(words, keep(restore, key));
    }
    unsigned key_count = words->len;
    g_array_append_vals(words, arguments, G_N_ELEMENTS(arguments));
    for (guint i = 0; i < restore->kinds->len; i++) {
        const char *kind = restore->kinds->pdata[i];
        add_word(words, store_word(kind));
        add_word(words, keep(restore, STORE_NUMBER(store_snapshot_count(restore->snapshot, kind)).data));
    }

    g_autoptr(redisReply) outcome = call(restore, &finish_script, key_count, words, error);
    if (!outcome)
        return false;
    if (g_str_equal(reply_text(outcome), "used"))
        return refuse_used(store, error);
    return g_str_equal(reply_text(outcome), "restored") ||
           error_set(error, ERROR_UNAVAILABLE,
                     "%s dropped records while they were being restored; give it more memory, and try again",
                     store->name);
}

static void discard(struct restore *restore)
{
    struct error ignored;
    if (store_connect(restore->connection, &ignored))
        freeReplyObject(call(restore, &discard_script, restore->hashes->len, restore->hashes, &ignored));
}

bool store_restore(struct store_connection *connection, const struct store_snapshot *snapshot, struct error *error)
{
    bool is_empty;
    if (!store_is_empty(connection, &is_empty, error))
        return false;
    if (!is_empty)
        return refuse_used(connection->store, error);
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(struct bytes));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    struct restore restore = {connection, snapshot, kinds, hashes, texts};
    name_hashes(&restore);

    guint sent = 0;
    while (sent < kinds->len && send_kind(&restore, sent, error))
        sent++;
    if (sent == kinds->len && finish(&restore, error))
        return store_await_replicas(connection, error);
    discard(&restore);
    return false;
}
