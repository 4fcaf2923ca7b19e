#include "agent/keeper/retention.h"

#include "agent/keeper/workspace.h"

void retention_sweep(struct roster *roster, int64_t wall_ms, bool is_short_of_room)
{
    LIST_EACH(struct entry, entry, &roster->ended, link) {
        int64_t age_ms = wall_ms - entry->ended_at_ms;
        bool has_expired = age_ms >= RETENTION_MS || g_hash_table_size(roster->by_attempt) > RETENTION_COUNT;
        if (!has_expired && !(is_short_of_room && age_ms >= RETENTION_SHORT_MS))
            return;
        if (entry->has_files) {
            workspace_discard(entry->attempt);
            entry->has_files = false;
            entry->has_lost_files = true;
            roster_note(roster, entry);
        }
        if (has_expired && entry->is_acknowledged)
            roster_forget(roster, entry);
    }
}
