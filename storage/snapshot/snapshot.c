/* A scan of a store that is being written sees each record as it was at some moment of the scan. The log of the same
 * span, laid over it, makes that the state at the span's end. The log is read between pages, before it is trimmed. */
#include "storage/snapshot/snapshot.h"

#include <string.h>

#include "storage/connection/replication.h"
#include "storage/log/read.h"
#include "storage/snapshot/counts.h"

enum { FIRST_PAGE_RECORDS = 8, PAGE_RECORDS = 2000, PAGE_BYTES = 4 << 20, CHUNK_BYTES = 1 << 20 };

struct store_snapshot *store_snapshot_new(void)
{
    struct store_snapshot *snapshot = g_new0(struct store_snapshot, 1);
    snapshot->records = g_array_new(false, false, sizeof(struct store_record));
    snapshot->bytes = g_string_chunk_new(CHUNK_BYTES);
    return snapshot;
}

void store_snapshot_free(struct store_snapshot *snapshot)
{
    if (!snapshot)
        return;
    g_array_unref(snapshot->records);
    g_string_chunk_free(snapshot->bytes);
    g_free(snapshot);
}

static struct bytes keep(struct store_snapshot *snapshot, struct bytes bytes)
{
    if (bytes.data)
        bytes.data = g_string_chunk_insert_len(snapshot->bytes, bytes.data, (gssize)bytes.length);
    return bytes;
}

void store_snapshot_add(struct store_snapshot *snapshot, const struct store_record *record)
{
    struct store_record copy = {g_string_chunk_insert_const(snapshot->bytes, record->kind), keep(snapshot, record->key),
                                keep(snapshot, record->value)};
    g_array_append_val(snapshot->records, copy);
}

/* Stands for a record in the sort. It holds enough of the key that a comparison seldom has to wait for memory. */
struct ticket {
    const struct store_record *record;
    const char *kind;
    uint64_t start[2]; /* the key's length, then its first bytes, most significant first */
};

static struct ticket ticket_for(const struct store_record *record)
{
    uint8_t start[2 * sizeof(uint64_t)] = {(uint8_t)MIN(record->key.length, UINT8_MAX)};
    memcpy(start + 1, record->key.data, MIN(record->key.length, sizeof start - 1));
    struct ticket ticket = {record, record->kind};
    memcpy(ticket.start, start, sizeof start);
    for (size_t i = 0; i < G_N_ELEMENTS(ticket.start); i++)
        ticket.start[i] = GUINT64_FROM_BE(ticket.start[i]);
    return ticket;
}

/* Shorter keys come first, so that numbered ones are in the order of their numbers. */
static int compare_tickets(const void *one_ticket, const void *other_ticket)
{
    const struct ticket *one = one_ticket, *other = other_ticket;
    if (one->kind != other->kind)
        return strcmp(one->kind, other->kind);
    for (size_t i = 0; i < G_N_ELEMENTS(one->start); i++)
        if (one->start[i] != other->start[i])
            return one->start[i] < other->start[i] ? -1 : 1;
    struct bytes one_key = one->record->key, other_key = other->record->key;
    if (one_key.length != other_key.length)
        return one_key.length < other_key.length ? -1 : 1;
    return memcmp(one_key.data, other_key.data, one_key.length);
}

void store_snapshot_settle(struct store_snapshot *snapshot)
{
    g_autoptr(GArray) unsettled = snapshot->records;
    guint count = unsettled->len;
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(struct ticket), count);
    g_array_set_size(order, count);
    struct ticket *tickets = (struct ticket *)(void *)order->data;
    for (guint i = 0; i < count; i++)
        tickets[i] = ticket_for(&g_array_index(unsettled, struct store_record, i));
    /* The sort is stable, so the last of a key is the newest. */
    g_array_sort(order, compare_tickets);
    snapshot->records = g_array_sized_new(false, false, sizeof(struct store_record), count);
    for (guint i = 0; i < count; i++)
        if (tickets[i].record->value.data && (i + 1 == count || compare_tickets(&tickets[i], &tickets[i + 1]) != 0))
            g_array_append_vals(snapshot->records, tickets[i].record, 1);
}

/* The index of the first record whose kind sorts after `kind`, or with `or_equal`, not before it. */
static guint bisect(const struct store_snapshot *snapshot, const char *kind, bool or_equal)
{
    guint low = 0, high = snapshot->records->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        int order = strcmp(g_array_index(snapshot->records, struct store_record, middle).kind, kind);
        if (order < 0 || (order == 0 && !or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint store_snapshot_find(const struct store_snapshot *snapshot, const char *kind)
{
    return bisect(snapshot, kind, true);
}

guint store_snapshot_count(const struct store_snapshot *snapshot, const char *kind)
{
    return bisect(snapshot, kind, false) - bisect(snapshot, kind, true);
}

struct scan {
    struct store_connection *connection;
    struct store_snapshot *snapshot; /* its head's position is that of the last of `entries` */
    GPtrArray *entries;
    struct store_counts counts; /* read after the last page; their commit is the span's end */
};

static bool refuse_broken(const struct scan *scan, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the log of %s was cut or rewritten while the state was being read",
                     scan->connection->store->name);
}

static bool read_log(struct scan *scan, struct error *error)
{
    for (bool broken = false;;) {
        guint before = scan->entries->len;
        if (!store_history_read(scan->connection, &scan->snapshot->head.position, 0, scan->entries, &broken, error))
            return false;
        if (broken)
            return refuse_broken(scan, error);
        if (scan->entries->len - before < STORE_HISTORY_PAGE)
            return true;
    }
}

/* Redis counts a page in records, whatever their size. So pages start small, and grow as far as their bytes allow. */
static size_t next_page_records(size_t records, size_t bytes)
{
    return CLAMP(records * PAGE_BYTES / MAX(bytes, PAGE_BYTES / 4), 1, PAGE_RECORDS);
}

static bool scan_kind(struct scan *scan, const char *kind, struct error *error)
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

static bool scan_store(struct scan *scan, const char *cluster, struct error *error)
{
    struct store_connection *connection = scan->connection;
    struct store_head *head = &scan->snapshot->head, last;
    if (!store_head_read(connection, head, error) || !store_head_check(connection->store, head, cluster, error))
        return false;
    /* A kind that is first written after this is wholly in the log. */
    g_autoptr(redisReply) kinds = store_call(connection, error, "SMEMBERS %s", connection->store->keys.kinds);
    if (!kinds)
        return false;
    for (size_t i = 0; i < kinds->elements; i++)
        if (!scan_kind(scan, reply_text(kinds->element[i]), error))
            return false;
    if (!store_counts_read(connection, &scan->counts, error) || !store_head_read(connection, &last, error) ||
        !store_head_check(connection->store, &last, head->cluster, error) || !read_log(scan, error))
        return false;
    head->lease_ms = last.lease_ms;
    if (head->position.sequence < last.position.sequence)
        return refuse_broken(scan, error);
    return store_await_replicas(connection, error);
}

static void lay_log_over(struct scan *scan)
{
    scan->snapshot->head.position = scan->counts.position;
    for (guint i = 0; i < scan->entries->len; i++) {
        const struct store_entry *entry = scan->entries->pdata[i];
        if (entry->position.sequence > scan->counts.position.sequence)
            break;
        for (guint j = 0; j < entry->records->len; j++)
            store_snapshot_add(scan->snapshot, &g_array_index(entry->records, struct store_record, j));
    }
    store_snapshot_settle(scan->snapshot);
}

struct store_snapshot *store_snapshot_read(struct store_connection *connection, const char *cluster,
                                           struct error *error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(store_entry_free);
    struct scan scan = {connection, store_snapshot_new(), entries};
    bool is_whole = scan_store(&scan, cluster, error);
    if (is_whole) {
        lay_log_over(&scan);
        is_whole = store_counts_check(connection->store, &scan.counts, scan.snapshot, error);
    }
    store_counts_release(&scan.counts);
    if (!is_whole)
        g_clear_pointer(&scan.snapshot, store_snapshot_free);
    return scan.snapshot;
}
