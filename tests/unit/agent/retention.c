#include "agent/keeper/data/retention.h"
#include "agent/keeper/data/disk_space.h"
#include "agent/keeper/data/workspace.h"
#include "agent/logs/writer.h"
#include "base/units.h"
#include "support/folder.h"
#include "support/server.h"

#include <criterion/criterion.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct record_table *records;
static struct error error;

static void reopen(void)
{
    cr_assert(!records || journal_write(records->journal, &error));
    record_table_close(records);
    records = record_table_open("journal", &error);
    cr_assert(records, "%s", error.message);
}

static void enter_folder(void)
{
    cr_assert(chdir(folder_root()) == 0 && workspace_prepare(&error));
    reopen();
}

TestSuite(agent_retention, .init = enter_folder, .timeout = 120);

static void end(const char *attempt, int64_t wall_ms, bool is_acknowledged, bool has_files)
{
    struct attempt_record *record = record_table_add(records, attempt);
    record->is_acknowledged = is_acknowledged;
    if ((record->has_files = has_files)) {
        folder_write(textf("logs/%s.stdout", attempt), "");
        cr_assert_eq(mkdir(textf("work/%s", attempt), 0700), 0);
    }
    record_table_end(records, record, (struct task_status){REASON_EXITED, NO_EXIT_CODE}, wall_ms);
}

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Test(agent_retention, an_old_attempt_goes_with_its_files_but_an_undelivered_outcome_stays)
{
    end("undelivered", 1000, false, true);
    end("old", 1000, true, true);
    end("new", 1001, true, true);
    retention_sweep(records, 1000 + RETENTION_MS);
    cr_assert(!record_table_find(records, "old") && !exists("logs/old.stdout") && !exists("work/old"));
    cr_assert(record_table_find(records, "new") && exists("logs/new.stdout") && exists("work/new"));
    cr_assert(record_table_find(records, "undelivered") && !exists("work/undelivered"));
}

Test(agent_retention, a_disk_with_no_room_loses_the_oldest_files_first_and_never_those_of_the_last_hour)
{
    end("oldest", 999, true, true);
    end("old", 1000, true, true);
    end("new", 1001, true, true);
    retention_discard_oldest(records, 1000 + RETENTION_LEAST_MS);
    cr_assert(!exists("work/oldest") && exists("work/old"));
    retention_discard_oldest(records, 1000 + RETENTION_LEAST_MS);
    retention_discard_oldest(records, 1000 + RETENTION_LEAST_MS);
    reopen();
    cr_assert(record_table_find(records, "old")->has_lost_files && !exists("work/old"));
    cr_assert(record_table_find(records, "new")->has_files && exists("work/new"));
}

static struct attempt_record *write_log(const char *attempt, int mib)
{
    static const char block[RING_APPEND_MAX];
    struct attempt_record *record = record_table_add(records, attempt);
    struct log_writer writer;
    log_writer_init(&writer, LOG_FOLDER_NAME, attempt, &record->logs, UNITS_BYTES_MAX);
    while (record->logs.largest_bytes < mib * UNITS_MIB && !writer.failure)
        log_writer_append(&writer, LOG_STDOUT, block, sizeof block);
    log_writer_close(&writer);
    return record;
}

static int64_t kept_bytes(const char *attempt)
{
    struct log_summary summary;
    struct log_writer writer;
    log_writer_reopen(&writer, LOG_FOLDER_NAME, attempt, &summary);
    log_writer_close(&writer);
    return summary.largest_bytes;
}

Test(agent_retention, the_largest_logs_are_cut_first_even_after_a_restart_and_none_to_nothing)
{
    record_table_save(records, write_log("inherited", 1));
    record_table_end(records, write_log("large", 8), (struct task_status){REASON_EXITED, NO_EXIT_CODE}, 0);
    record_table_end(records, write_log("medium", 3), (struct task_status){REASON_EXITED, NO_EXIT_CODE}, 0);
    reopen();
    cr_assert(disk_space_cut_logs(records, 2 * UNITS_MIB, UNITS_MIB));
    cr_assert(kept_bytes("large") == 6 * UNITS_MIB && kept_bytes("medium") == 3 * UNITS_MIB);
    cr_assert(disk_space_cut_logs(records, 5 * UNITS_MIB, UNITS_MIB));
    cr_assert(kept_bytes("large") == 2 * UNITS_MIB && kept_bytes("medium") == 2 * UNITS_MIB);
    cr_assert_eq(kept_bytes("inherited"), UNITS_MIB);
    cr_assert_not(disk_space_cut_logs(records, 5 * UNITS_MIB, UNITS_MIB));
    cr_assert(kept_bytes("large") == DISK_SPACE_SMALL_LOG_BYTES &&
              kept_bytes("inherited") == DISK_SPACE_SMALL_LOG_BYTES);
}

Test(agent_retention, a_large_disk_is_nearly_full_only_in_its_last_gibibyte)
{
    cr_assert_eq(disk_space_reserve_bytes(UNITS_MIB << 20), 1024 * UNITS_MIB);
    cr_assert_eq(disk_space_reserve_bytes(2000 * UNITS_MIB), 100 * UNITS_MIB);
    cr_assert_eq(disk_space_reserve_bytes(16 * UNITS_MIB), 4 * UNITS_MIB);
}

Test(agent_retention, past_the_count_the_oldest_go_unless_they_have_files_and_the_journal_shrinks_after_them)
{
    record_table_save(records, record_table_add(records, "live"));
    end("result", 0, true, true);
    for (int n = 0; n <= RETENTION_COUNT; n++) {
        char attempt[16];
        g_snprintf(attempt, sizeof attempt, "%d", n);
        end(attempt, n, true, false);
    }
    retention_sweep(records, RETENTION_COUNT);
    cr_assert(!record_table_find(records, "1") && record_table_find(records, "2"));
    cr_assert(record_table_find(records, "result") && exists("work/result") && exists("logs/result.stdout"));

    retention_sweep(records, RETENTION_MS + RETENTION_COUNT - 1);
    cr_assert(record_table_compact(records, &error));
    reopen();
    cr_assert_eq(g_hash_table_size(records->by_attempt), 2);
    cr_assert_not(exists("work/result") || exists("logs/result.stdout"));
    cr_assert_eq(record_table_find(records, "live")->status.reason, REASON_NONE);
}

Test(agent_retention, emptying_the_trash_removes_read_only_folders_and_follows_no_link)
{
    const char *outside = folder_write("outside", "precious");
    end("a", 0, true, true);
    cr_assert(mkdir("work/a/cache", 0700) == 0 && symlink(folder_root(), "work/a/cache/link") == 0);
    cr_assert(chmod("work/a/cache", 0500) == 0 && chmod("work/a", 0) == 0);
    retention_sweep(records, RETENTION_MS);
    pid_t trash_pid = workspace_empty_trash();
    cr_assert(trash_pid > 0 && waitpid(trash_pid, NULL, 0) == trash_pid);
    cr_assert_not(exists("trash/a") || exists("work/a"));
    cr_assert_str_eq(folder_read(outside), "precious");
    cr_assert_eq(workspace_empty_trash(), 0);
}
