#include "agent/keeper/stages/orphans.h"

#include "agent/keeper/stages/stop.h"

#include <unistd.h>

static bool is_known(const struct runtime *runtime, pid_t session)
{
    LIST_EACH(struct execution, execution, &runtime->executions, runtime_link)
        if (processes_contain(execution->sessions, session))
            return true;
    return false;
}

static const struct execution *find_marked(const struct runtime *runtime, pid_t pid)
{
    g_autofree char *mark = process_mark(pid);
    LIST_EACH(struct execution, execution, &runtime->executions, runtime_link)
        if (mark && g_strcmp0(execution->record->trace->mark, mark) == 0)
            return execution;
    return NULL;
}

/* Whether its leader has ended, reaped or not. */
static bool has_lost_leader(const struct execution *execution)
{
    return execution->leader > 0 && (!execution->is_leader_alive || process_has_exited(execution->leader));
}

/* An execution whose leader lives has no orphans. One with its mark is then from a health check, and nobody's. */
static void assign(const struct runtime *runtime, pid_t orphan, pid_t session)
{
    const struct execution *marked = find_marked(runtime, orphan);
    LIST_EACH(struct execution, execution, &runtime->executions, runtime_link)
        if ((!marked || marked == execution) && has_lost_leader(execution))
            processes_add(execution->sessions, session);
}

/* Tells its executions of it, and returns whether it is to live. */
static bool spare(const struct runtime *runtime, pid_t orphan)
{
    pid_t session = getsid(orphan);
    if (!is_known(runtime, session))
        assign(runtime, orphan, session);
    bool is_owned = false, is_doomed = false;
    LIST_EACH(struct execution, execution, &runtime->executions, runtime_link) {
        if (!processes_contain(execution->sessions, session))
            continue;
        execution->has_orphans = is_owned = true;
        is_doomed |= execution->state == EXECUTION_KILLED;
    }
    return is_owned && !is_doomed;
}

static gboolean is_gone(void *pid, G_GNUC_UNUSED void *killed_at_ms, void *dying)
{
    return !g_hash_table_contains(dying, pid);
}

bool orphans_sweep(const struct runtime *runtime, GHashTable *killed_at, int64_t now_ms)
{
    g_autoptr(GArray) children = processes_own_children();
    g_autoptr(GHashTable) dying = g_hash_table_new(NULL, NULL);
    bool is_waiting = false;
    for (unsigned i = 0; i < children->len; i++) {
        pid_t child = g_array_index(children, pid_t, i);
        void *key = GINT_TO_POINTER(child);
        if (g_hash_table_contains(runtime->children, key) ||
            (!g_hash_table_contains(killed_at, key) && spare(runtime, child)))
            continue;
        processes_kill_tree(child);
        processes_kill_group_of(child);
        g_hash_table_add(dying, key);
        if (!g_hash_table_contains(killed_at, key))
            g_hash_table_insert(killed_at, key, g_memdup2(&now_ms, sizeof now_ms));
        is_waiting |= now_ms - *(int64_t *)g_hash_table_lookup(killed_at, key) < STOP_KILL_WAIT_MS;
    }
    g_hash_table_foreach_remove(killed_at, is_gone, dying);
    return is_waiting;
}
