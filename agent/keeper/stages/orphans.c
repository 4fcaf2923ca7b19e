#include "agent/keeper/stages/orphans.h"

#include "agent/keeper/stages/execution.h"
#include "base/clock.h"
#include "base/log.h"

#include <signal.h>
#include <unistd.h>

static bool is_known(const struct attempt_table *attempts, pid_t session)
{
    LIST_EACH(struct attempt_record, record, &attempts->live, link)
        if (processes_contain(record->execution->sessions, session))
            return true;
    return false;
}

static const struct attempt_record *find_marked(const struct attempt_table *attempts, pid_t pid)
{
    g_autofree char *mark = process_mark(pid);
    LIST_EACH(struct attempt_record, record, &attempts->live, link)
        if (mark && g_strcmp0(record->trace->mark, mark) == 0)
            return record;
    return NULL;
}

/* An attempt whose first process lives has no strays. One with its mark is then from a health check, and nobody's. */
static void assign(const struct attempt_table *attempts, pid_t stray, pid_t session)
{
    const struct attempt_record *marked = find_marked(attempts, stray);
    LIST_EACH(struct attempt_record, record, &attempts->live, link)
        if ((!marked || marked == record) && execution_has_lost_leader(record->execution))
            processes_add(record->execution->sessions, session);
}

/* Tells its attempts of it, and returns whether it is to live. */
static bool spare(const struct attempt_table *attempts, pid_t stray)
{
    pid_t session = getsid(stray);
    if (!is_known(attempts, session))
        assign(attempts, stray, session);
    bool is_owned = false, is_doomed = false;
    LIST_EACH(struct attempt_record, record, &attempts->live, link) {
        if (!processes_contain(record->execution->sessions, session))
            continue;
        record->execution->has_strays = is_owned = true;
        is_doomed |= record->execution->phase == PHASE_KILLED;
    }
    return is_owned && !is_doomed;
}

static gboolean is_gone(void *pid, G_GNUC_UNUSED void *killed_at_ms, void *strays)
{
    return !g_hash_table_contains(strays, pid);
}

bool strays_sweep(GHashTable *killed_at, const struct attempt_table *attempts,
                  bool (*has_started)(void *context, pid_t child), void *context, int64_t now_ms)
{
    g_autoptr(GArray) children = processes_own_children();
    g_autoptr(GHashTable) strays = g_hash_table_new(NULL, NULL);
    bool is_waiting = false;
    for (unsigned i = 0; i < children->len; i++) {
        pid_t child = g_array_index(children, pid_t, i);
        void *key = GINT_TO_POINTER(child);
        if (has_started(context, child) || (!g_hash_table_contains(killed_at, key) && spare(attempts, child)))
            continue;
        processes_kill_tree(child);
        processes_kill_group_of(child);
        g_hash_table_add(strays, key);
        if (!g_hash_table_contains(killed_at, key))
            g_hash_table_insert(killed_at, key, g_memdup2(&now_ms, sizeof now_ms));
        is_waiting |= now_ms - *(int64_t *)g_hash_table_lookup(killed_at, key) < STRAYS_PATIENCE_MS;
    }
    g_hash_table_foreach_remove(killed_at, is_gone, strays);
    return is_waiting;
}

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

void strays_kill_inherited(const struct attempt_table *attempts)
{
    g_autoptr(GHashTable) marks = g_hash_table_new(g_str_hash, g_str_equal);
    LIST_EACH(struct attempt_record, record, &attempts->live, link) {
        if (!record->trace)
            continue;
        if (process_trace_is_current(record->trace)) {
            processes_kill_tree(record->trace->pid);
            kill(-record->trace->pid, SIGKILL);
        }
        if (record->trace->mark)
            g_hash_table_add(marks, record->trace->mark);
    }
    int64_t deadline_ms = clock_monotonic_ms() + STRAYS_PATIENCE_MS;
    while (g_hash_table_size(marks) > 0 && kill_marked(marks) > 0) {
        if (clock_monotonic_ms() > deadline_ms) {
            log_warn("some processes of the last keeper's tasks do not die");
            return;
        }
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}
