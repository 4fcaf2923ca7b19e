#include "storage/snapshot/snapshot.h"

#include <string.h>

enum { CHUNK_BYTES = 1 << 20 };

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
struct sort_item {
    const struct store_record *record;
    const char *kind;
    uint64_t start[2]; /* the key's length, then its first bytes, most significant first */
};

static struct sort_item sort_item_for(const struct store_record *record)
{
    uint8_t start[2 * sizeof(uint64_t)] = {(uint8_t)MIN(record->key.length, UINT8_MAX)};
    memcpy(start + 1, record->key.data, MIN(record->key.length, sizeof start - 1));
    struct sort_item item = {record, record->kind};
    memcpy(item.start, start, sizeof start);
    for (size_t i = 0; i < G_N_ELEMENTS(item.start); i++)
        item.start[i] = GUINT64_FROM_BE(item.start[i]);
    return item;
}

/* Shorter keys come first, so that numbered ones are in the order of their numbers. */
static int compare_items(const void *one_item, const void *other_item)
{
    const struct sort_item *one = one_item, *other = other_item;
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

void store_snapshot_compact(struct store_snapshot *snapshot)
{
    g_autoptr(GArray) added = snapshot->records;
    guint count = added->len;
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(struct sort_item), count);
    g_array_set_size(order, count);
    struct sort_item *items = (struct sort_item *)(void *)order->data;
    for (guint i = 0; i < count; i++)
        items[i] = sort_item_for(&g_array_index(added, struct store_record, i));
    /* The sort is stable, so the last of a key is the newest. */
    g_array_sort(order, compare_items);
    snapshot->records = g_array_sized_new(false, false, sizeof(struct store_record), count);
    for (guint i = 0; i < count; i++)
        if (items[i].record->value.data && (i + 1 == count || compare_items(&items[i], &items[i + 1]) != 0))
            g_array_append_vals(snapshot->records, items[i].record, 1);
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
