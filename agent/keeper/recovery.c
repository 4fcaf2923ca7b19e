#include "agent/keeper/recovery.h"

#include "agent/keeper/stages/stop.h"
#include "base/clock.h"
#include "base/log.h"

#include <signal.h>

/* Returns how many it found. One that has died shows no mark. */
static unsigned kill_marked(GHashTable *marks)
{
    g_autoptr(GArray) pids = processes_all();
    unsigned count = 0;
    for (unsigned i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autofree char *mark = process_mark(pid);
        if (mark && g_hash_table_contains(marks, mark)) {
            processes_kill_tree(pid);
            count++;
        }
    }
    return count;
}

static void kill_traced(const struct record_table *records)
{
    g_autoptr(GHashTable) marks = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_EACH(struct attempt_record, record, &records->live, link) {
        if (!record->trace)
            continue;
        if (process_trace_is_current(record->trace)) {
            processes_kill_tree(record->trace->pid);
            kill(-record->trace->pid, SIGKILL);
        }
        if (record->trace->mark)
            g_hash_table_add(marks, record->trace->mark);
    }
    int64_t deadline_ms = clock_monotonic_ms() + STOP_KILL_WAIT_MS;
    while (g_hash_table_size(marks) > 0 && kill_marked(marks) > 0) {
        if (clock_monotonic_ms() > deadline_ms) {
            log_warn("some processes of the last keeper's tasks do not die");
            return;
        }
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

void recovery_end_inherited(struct record_table *records, struct confiner *confiner)
{
    LIST_EACH(struct attempt_record, record, &records->live, link)
        confiner->kill(&(struct confinement){confiner, record->attempt});
    kill_traced(records);
    LIST_EACH(struct attempt_record, record, &records->live, link) {
        log_warn("attempt %s is lost: the last keeper ended before it did", record->attempt);
        confiner->destroy(&(struct confinement){confiner, record->attempt});
        record->has_files = true;
        char *message = g_strdup("the node restarted, or its keeper process was killed");
        record_table_end(records, record, (struct task_status){REASON_LOST, NO_EXIT_CODE, .message = message},
                         clock_wall_ms());
    }
}
