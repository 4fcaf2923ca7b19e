#include "agent/keeper/data/retention.h"

#include "agent/keeper/data/workspace.h"
#include "base/log.h"

/* The keeper does nothing else while it discards. */
enum { EARLY_DISCARDS_MAX = 10000 };

static void discard_files(struct record_table *records, struct attempt_record *record)
{
    if (!record->has_files)
        return;
    workspace_discard(record->attempt);
    record->has_files = false;
    record->has_lost_files = true;
    record->logs = (struct log_summary){0};
    record_table_save(records, record);
}

static void expire(struct record_table *records, struct list *list, int64_t wall_ms)
{
    LIST_EACH(struct attempt_record, record, list, link) {
        if (wall_ms - record->ended_at_ms < RETENTION_MS)
            return;
        discard_files(records, record);
        if (record->is_acknowledged)
            record_table_forget(records, record);
    }
}

void retention_sweep(struct record_table *records, int64_t wall_ms)
{
    expire(records, &records->archived, wall_ms);
    expire(records, &records->ended, wall_ms);
    LIST_EACH(struct attempt_record, record, &records->ended, link) {
        if (g_hash_table_size(records->by_attempt) - records->archived_count <= RETENTION_COUNT)
            return;
        if (record->is_acknowledged && record->has_files)
            record_table_archive(records, record);
        else if (record->is_acknowledged)
            record_table_forget(records, record);
    }
}

void retention_discard_oldest(struct record_table *records, int64_t wall_ms)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    struct list *const lists[] = {&records->archived, &records->ended};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_EACH(struct attempt_record, record, lists[i], link)
            if (record->has_files && wall_ms - record->ended_at_ms >= RETENTION_LEAST_MS)
                g_ptr_array_add(candidates, record);
    unsigned count = MIN((candidates->len + 9) / 10, EARLY_DISCARDS_MAX);
    if (count > 0)
        log_warn("the disk has no room left, so the files of the %u oldest attempts are removed early", count);
    for (unsigned i = 0; i < count; i++)
        discard_files(records, candidates->pdata[i]);
}
