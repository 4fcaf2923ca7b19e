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
    const char *left_out;
};

static bool refuse_broken(const struct snapshot_scan *scan, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the log of %s was cut or rewritten while the state was being read",
                     scan->connection->store->name);
}

/* Returns the entry, or one in its place that has no record of the kind that is left out. */
static struct store_entry *leave_out(const struct snapshot_scan *scan, struct store_entry *entry)
{
    const struct store_record *records = (const struct store_record *)(void *)entry->records->data;
    bool has_any = false;
    for (guint i = 0; scan->left_out && i < entry->records->len; i++)
        has_any |= g_str_equal(records[i].kind, scan->left_out);
    if (!has_any)
        return entry;
    GString *draft = g_string_new(NULL);
    for (guint i = 0; i < entry->records->len; i++)
        if (!g_str_equal(records[i].kind, scan->left_out))
            store_entry_put_record(draft, &records[i]);
    struct store_position previous = {.leadership = entry->previous_leadership,
                                      .sequence = entry->position.sequence - 1};
    struct store_entry *rest = store_entry_seal(draft, previous, entry->position.leadership, entry->resigns);
    store_entry_free(entry);
    return rest;
}

static bool read_log(struct snapshot_scan *scan, struct error *error)
{
    for (bool broken = false;;) {
        guint before = scan->entries->len;
        if (!store_log_read(scan->connection, &scan->snapshot->meta.head, 0, scan->entries, &broken, error))
            return false;
        if (broken)
            return refuse_broken(scan, error);
        for (guint i = before; i < scan->entries->len; i++)
            scan->entries->pdata[i] = leave_out(scan, scan->entries->pdata[i]);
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
        if (g_strcmp0(reply_text(kinds->element[i]), scan->left_out) != 0 &&
            !scan_kind(scan, reply_text(kinds->element[i]), error))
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

static void count_scans(struct store *store, int more)
{
    pthread_mutex_lock(&store->scans_lock);
    store->scans += more;
    pthread_mutex_unlock(&store->scans_lock);
}

struct store_snapshot *store_snapshot_read_without(struct store_connection *connection, const char *cluster,
                                                   const char *kind, struct error *error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(store_entry_free);
    struct snapshot_scan scan = {connection, store_snapshot_new(), entries, .left_out = kind};
    count_scans(connection->store, 1);
    bool is_whole = scan_store(&scan, cluster, error);
    count_scans(connection->store, -1);
    if (is_whole) {
        apply_log(&scan);
        if (kind)
            g_hash_table_remove(scan.counts.by_kind, kind);
        is_whole = store_counts_check(connection->store, &scan.counts, scan.snapshot, error);
    }
    store_counts_release(&scan.counts);
    if (!is_whole)
        g_clear_pointer(&scan.snapshot, store_snapshot_free);
    return scan.snapshot;
}

struct store_snapshot *store_snapshot_read(struct store_connection *connection, const char *cluster,
                                           struct error *error)
{
    return store_snapshot_read_without(connection, cluster, NULL, error);
}
