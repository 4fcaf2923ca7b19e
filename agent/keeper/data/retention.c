#include "agent/keeper/data/retention.h"

#include "agent/keeper/data/workspace.h"
#include "base/log.h"

/* The keeper does nothing else while it discards. */
enum { EARLY_DISCARDS_MAX = 10000 };

static void discard_files(struct attempt_table *attempts, struct attempt_record *record)
{
    if (!record->has_files)
        return;
    workspace_discard(record->attempt);
    record->has_files = false;
    record->has_lost_files = true;
    record->logs = (struct log_summary){0};
    attempt_table_save(attempts, record);
}

static void expire(struct attempt_table *attempts, struct list *records, int64_t wall_ms)
{
    LIST_EACH(struct attempt_record, record, records, link) {
        if (wall_ms - record->ended_at_ms < RETENTION_MS)
            return;
        discard_files(attempts, record);
        if (record->is_acknowledged)
            attempt_table_forget(attempts, record);
    }
}

void retention_sweep(struct attempt_table *attempts, int64_t wall_ms)
{
    expire(attempts, &attempts->archived, wall_ms);
    expire(attempts, &attempts->ended, wall_ms);
    LIST_EACH(struct attempt_record, record, &attempts->ended, link) {
        if (g_hash_table_size(attempts->by_attempt) - attempts->archived_count <= RETENTION_COUNT)
            return;
        if (record->is_acknowledged && record->has_files)
            attempt_table_archive(attempts, record);
        else if (record->is_acknowledged)
            attempt_table_forget(attempts, record);
    }
}

void retention_discard_oldest(struct attempt_table *attempts, int64_t wall_ms)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    struct list *const lists[] = {&attempts->archived, &attempts->ended};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_EACH(struct attempt_record, record, lists[i], link)
            if (record->has_files && wall_ms - record->ended_at_ms >= RETENTION_LEAST_MS)
                g_ptr_array_add(candidates, record);
    unsigned count = MIN((candidates->len + 9) / 10, EARLY_DISCARDS_MAX);
    if (count > 0)
        log_warn("the disk has no room left, so the files of the %u oldest attempts are removed early", count);
    for (unsigned i = 0; i < count; i++)
        discard_files(attempts, candidates->pdata[i]);
}
