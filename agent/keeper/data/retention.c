#include "agent/keeper/data/retention.h"

#include "agent/keeper/data/workspace.h"
#include "base/log.h"

/* The keeper does nothing else while it discards. */
enum { EARLY_DISCARDS_MAX = 10000 };

static void discard_files(struct roster *roster, struct entry *entry)
{
    if (!entry->has_files)
        return;
    workspace_discard(entry->attempt);
    entry->has_files = false;
    entry->has_lost_files = true;
    entry->logs = (struct log_summary){0};
    roster_note(roster, entry);
}

static void expire(struct roster *roster, struct list *entries, int64_t wall_ms)
{
    LIST_EACH(struct entry, entry, entries, link) {
        if (wall_ms - entry->ended_at_ms < RETENTION_MS)
            return;
        discard_files(roster, entry);
        if (entry->is_acknowledged)
            roster_forget(roster, entry);
    }
}

void retention_sweep(struct roster *roster, int64_t wall_ms)
{
    expire(roster, &roster->archived, wall_ms);
    expire(roster, &roster->ended, wall_ms);
    LIST_EACH(struct entry, entry, &roster->ended, link) {
        if (g_hash_table_size(roster->by_attempt) - roster->archived_count <= RETENTION_COUNT)
            return;
        if (entry->is_acknowledged && entry->has_files)
            roster_archive(roster, entry);
        else if (entry->is_acknowledged)
            roster_forget(roster, entry);
    }
}

void retention_discard_oldest(struct roster *roster, int64_t wall_ms)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    struct list *const lists[] = {&roster->archived, &roster->ended};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_EACH(struct entry, entry, lists[i], link)
            if (entry->has_files && wall_ms - entry->ended_at_ms >= RETENTION_LEAST_MS)
                g_ptr_array_add(candidates, entry);
    unsigned count = MIN((candidates->len + 9) / 10, EARLY_DISCARDS_MAX);
    if (count > 0)
        log_warn("the disk has no room left, so the files of the %u oldest attempts are removed early", count);
    for (unsigned i = 0; i < count; i++)
        discard_files(roster, candidates->pdata[i]);
}
