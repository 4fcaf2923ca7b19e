#include "storage/snapshot/scan.h"

#include "storage/connection/replication.h"
#include "storage/log/read.h"
#include "storage/snapshot/counts.h"

enum { FIRST_PAGE_RECORDS = 8, PAGE_RECORDS = 2000, PAGE_BYTES = 4 << 20 };

struct snapshot_scan {
    struct store_connection *connection;
    struct store_snapshot *snapshot; /* its head is that of the last of `entries` */
    GPtrArray *entries;
    struct store_counts counts; /* read after the last page; the snapshot shows their commit */
};

static bool refuse_broken(const struct snapshot_scan *scan, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the log of %s was cut or rewritten while the state was being read",
                     scan->connection->store->name);
}

static bool read_log(struct snapshot_scan *scan, struct error *error)
{
    for (bool broken = false;;) {
        guint before = scan->entries->len;
        if (!store_log_read(scan->connection, &scan->snapshot->meta.head, 0, scan->entries, &broken, error))
            return false;
        if (broken)
            return refuse_broken(scan, error);
        if (scan->entries->len - before < STORE_LOG_PAGE)
            return true;
    }
}

/* Redis counts a page in records, whatever their size. So pages start small, and grow as far as their bytes allow. */
static size_t next_page_records(size_t records, size_t bytes)
{
    return CLAMP(records * PAGE_BYTES / MAX(bytes, PAGE_BYTES / 4), 1, PAGE_RECORDS);
}

static bool scan_kind(struct snapshot_scan *scan, const char *kind, struct error *error)
{
    g_autofree char *key = store_records_key(scan->connection->store, kind);
    char cursor[24] = "0";
    size_t page_records = FIRST_PAGE_RECORDS;
    do {
        g_autoptr(redisReply) page =
            store_call(scan->connection, error, "HSCAN %s %s COUNT %d", key, cursor, (int)page_records);
        if (!page)
            return false;
        g_strlcpy(cursor, reply_text(reply_item(page, 0)), sizeof cursor);
        const redisReply *fields = reply_item(page, 1);
        size_t bytes = 0;
        for (size_t i = 0; i + 1 < fields->elements; i += 2) {
            struct store_record record = {kind, reply_bytes(fields->element[i]), reply_bytes(fields->element[i + 1])};
            store_snapshot_add(scan->snapshot, &record);
            bytes += record.value.length;
        }
        page_records = next_page_records(page_records, bytes);
        if (fields->elements > 0 && !read_log(scan, error))
            return false;
    } while (!g_str_equal(cursor, "0"));
    return true;
}

static bool scan_store(struct snapshot_scan *scan, const char *cluster, struct error *error)
{
    struct store_connection *connection = scan->connection;
    struct store_meta *meta = &scan->snapshot->meta, last;
    if (!store_meta_read(connection, meta, error) || !store_meta_check(connection->store, meta, cluster, error))
        return false;
    /* A kind that is first written after this is wholly in the log. */
    g_autoptr(redisReply) kinds = store_call(connection, error, "SMEMBERS %s", connection->store->keys.kinds);
    if (!kinds)
        return false;
    for (size_t i = 0; i < kinds->elements; i++)
        if (!scan_kind(scan, reply_text(kinds->element[i]), error))
            return false;
    if (!store_counts_read(connection, &scan->counts, error) || !store_meta_read(connection, &last, error) ||
        !store_meta_check(connection->store, &last, meta->cluster, error) || !read_log(scan, error))
        return false;
    meta->lease_ms = last.lease_ms;
    if (meta->head.sequence < last.head.sequence)
        return refuse_broken(scan, error);
    return store_await_replicas(connection, error);
}

static void apply_log(struct snapshot_scan *scan)
{
    scan->snapshot->meta.head = scan->counts.position;
    for (guint i = 0; i < scan->entries->len; i++) {
        const struct store_entry *entry = scan->entries->pdata[i];
        if (entry->position.sequence > scan->counts.position.sequence)
            break;
        for (guint j = 0; j < entry->records->len; j++)
            store_snapshot_add(scan->snapshot, &g_array_index(entry->records, struct store_record, j));
    }
    store_snapshot_compact(scan->snapshot);
}

struct store_snapshot *store_snapshot_read(struct store_connection *connection, const char *cluster,
                                           struct error *error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(store_entry_free);
    struct snapshot_scan scan = {connection, store_snapshot_new(), entries};
    bool is_whole = scan_store(&scan, cluster, error);
    if (is_whole) {
        apply_log(&scan);
        is_whole = store_counts_check(connection->store, &scan.counts, scan.snapshot, error);
    }
    store_counts_release(&scan.counts);
    if (!is_whole)
        g_clear_pointer(&scan.snapshot, store_snapshot_free);
    return scan.snapshot;
}
