#include "agent/keeper/data/disk_space.h"

#include "base/log.h"
#include "base/units.h"

#include <sys/statvfs.h>

enum {
    RESERVE_MIN_BYTES = 8 << 20,
    RESERVE_MAX_BYTES = 1 << 30,
    RESERVE_MAX_INODES = 10000,
    LOOK_PERIOD_MS = 100,
    /* Some file systems take seconds to show the room that a cut has made. */
    PAUSE_AFTER_CUTS_MS = 10000,
    WARN_PERIOD_MS = 3600 * 1000,
};

int64_t disk_space_reserve_bytes(int64_t disk_bytes)
{
    return MIN(CLAMP(disk_bytes / 20, RESERVE_MIN_BYTES, RESERVE_MAX_BYTES), disk_bytes / 4);
}

static int compare_largest_first(const void *one, const void *other, void *unused G_GNUC_UNUSED)
{
    const struct attempt_record *first = one, *second = other;
    return (first->logs.largest_bytes < second->logs.largest_bytes) -
           (first->logs.largest_bytes > second->logs.largest_bytes);
}

static void add_candidate(GSequence *candidates, struct attempt_record *record)
{
    if (record->logs.largest_bytes > DISK_SPACE_SMALL_LOG_BYTES)
        g_sequence_insert_sorted(candidates, record, compare_largest_first, NULL);
}

/* Returns the bytes freed. The record is a candidate again, unless it cannot be cut. */
static int64_t cut_candidate(GSequence *candidates, struct attempt_record *record, int64_t step_bytes)
{
    int64_t size_bytes = record->logs.largest_bytes, freed_bytes = 0;
    struct log_writer reopened, *writer = record->log_writer ? record->log_writer : &reopened;
    if (!record->log_writer)
        log_writer_reopen(writer, LOG_FOLDER_NAME, record->attempt, &record->logs);
    /* After a restart a log may be smaller than the journal says, and then has to wait for its turn. */
    bool is_smaller = record->logs.largest_bytes < size_bytes;
    if (!is_smaller)
        freed_bytes =
            log_writer_cut(writer, MAX(size_bytes - MIN(size_bytes / 2, step_bytes), DISK_SPACE_SMALL_LOG_BYTES));
    if (!record->log_writer)
        log_writer_close(writer);
    if (is_smaller || freed_bytes > 0)
        add_candidate(candidates, record);
    return freed_bytes;
}

bool disk_space_cut_logs(struct record_table *records, int64_t wanted_bytes, int64_t step_bytes)
{
    g_autoptr(GSequence) candidates = g_sequence_new(NULL);
    struct list *const lists[] = {&records->archived, &records->ended, &records->live};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_EACH(struct attempt_record, record, lists[i], link)
            add_candidate(candidates, record);
    while (wanted_bytes > 0 && !g_sequence_is_empty(candidates)) {
        GSequenceIter *largest = g_sequence_get_begin_iter(candidates);
        struct attempt_record *record = g_sequence_get(largest);
        g_sequence_remove(largest);
        wanted_bytes -= cut_candidate(candidates, record, step_bytes);
    }
    return wanted_bytes <= 0;
}

static bool is_short_of_inodes(const struct statvfs *disk)
{
    return disk->f_favail < MIN(disk->f_files / 100, RESERVE_MAX_INODES);
}

void disk_space_check(struct disk_space *space, struct record_table *records, int64_t now_ms)
{
    if (now_ms < space->due_ms && log_writer_total_bytes() < space->due_total_bytes)
        return;
    struct statvfs disk;
    if (statvfs(".", &disk) != 0)
        return;
    int64_t reserve_bytes = disk_space_reserve_bytes((int64_t)(disk.f_blocks * disk.f_frsize));
    int64_t lacking_bytes = reserve_bytes - (int64_t)(disk.f_bavail * disk.f_frsize);
    bool is_nearly_full = lacking_bytes > 0;
    if (is_nearly_full && space->warn_at_ms <= now_ms) {
        char reserve[UNITS_TEXT_SIZE];
        log_warn("less than %s of the disk is free, so the largest logs are cut",
                 units_format_bytes(reserve_bytes, reserve));
        space->warn_at_ms = now_ms + WARN_PERIOD_MS;
    }
    space->is_exhausted =
        (is_nearly_full && !disk_space_cut_logs(records, lacking_bytes, reserve_bytes)) || is_short_of_inodes(&disk);
    space->due_ms = now_ms + (is_nearly_full ? PAUSE_AFTER_CUTS_MS : LOOK_PERIOD_MS);
    space->due_total_bytes = log_writer_total_bytes() + reserve_bytes / 4;
}
