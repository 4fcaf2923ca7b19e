#include "service/replica/core/records.h"

struct store_record records_to_store(const struct record *record)
{
    struct bytes value = record->value.length ? record->value : (struct bytes){0};
    return (struct store_record){record_kind_name(record->kind), record->key, value};
}

static bool apply(struct model *model, enum record_kind kind, const struct store_record *record, struct error *error)
{
    return record_apply(model, &(struct record){kind, record->key, record->value}, error) ||
           error_set_code(error, ERROR_UNAVAILABLE, "store_damaged", "the store's record %s/%.*s cannot be read: %s",
                          record->kind, (int)MIN(record->key.length, 100), record->key.data, error->message);
}

bool records_apply(struct model *model, const struct store_record *record, struct error *error)
{
    int kind = record_kind_find(record->kind);
    return kind < 0 || apply(model, (enum record_kind)kind, record, error);
}

/* The records lie in memory in the order of the scan, which is none. */
static void prefetch_ahead(const GArray *records, guint at)
{
    enum { AHEAD = 4, LINE_BYTES = 64, MOST_BYTES = 4 * LINE_BYTES };
    if (at + AHEAD >= records->len)
        return;
    const struct store_record *soon = &g_array_index(records, struct store_record, at + AHEAD);
    __builtin_prefetch(soon->key.data);
    for (size_t offset = 0; offset < MIN(soon->value.length, MOST_BYTES); offset += LINE_BYTES)
        __builtin_prefetch(soon->value.data + offset);
}

bool records_load(struct model *model, const struct store_snapshot *snapshot, struct records_cursor *cursor,
                  size_t most, struct error *error)
{
    for (; cursor->kind < RECORD_KIND_COUNT; cursor->kind++, cursor->done = 0) {
        const char *name = record_kind_name(cursor->kind);
        for (guint i = store_snapshot_find(snapshot, name) + cursor->done; i < snapshot->records->len; i++) {
            const struct store_record *record = &g_array_index(snapshot->records, struct store_record, i);
            if (!g_str_equal(record->kind, name))
                break;
            if (most-- == 0)
                return true;
            prefetch_ahead(snapshot->records, i);
            if (!apply(model, cursor->kind, record, error))
                return false;
            cursor->done++;
        }
    }
    return true;
}
