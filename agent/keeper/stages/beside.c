#include "agent/keeper/stages/beside.h"

#include "agent/keeper/stages/launch.h"

#include <assert.h>
#include <string.h>
#include <sys/wait.h>

static GPtrArray *with_variables(const GPtrArray *environment, GHashTable *variables)
{
    GPtrArray *changed = g_ptr_array_new_null_terminated(environment->len + 1, g_free, TRUE);
    for (unsigned i = 0; i < environment->len; i++) {
        g_autofree char *name = g_strndup(environment->pdata[i], strcspn(environment->pdata[i], "="));
        if (!g_hash_table_contains(variables, name))
            g_ptr_array_add(changed, g_strdup(environment->pdata[i]));
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, variables);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        g_ptr_array_add(changed, g_strconcat(name, "=", value, NULL));
    return changed;
}

struct beside *beside_start(struct execution *execution, char **arguments, const struct child_streams *streams,
                            GHashTable *variables, struct error *error)
{
    /* The process is forked, so the spec need differ only for a moment. */
    struct task_spec *spec = execution->spec;
    GPtrArray *environment = spec->environment;
    g_autoptr(GPtrArray) changed = with_variables(environment, variables);
    spec->environment = changed;
    pid_t pid = launch_beside(execution, arguments, streams, error);
    spec->environment = environment;
    if (pid < 0)
        return NULL;
    struct beside *beside = g_new(struct beside, 1);
    *beside = (struct beside){pid, {.exit_code = NO_EXIT_CODE}, .program = g_strdup(arguments[0])};
    execution->beside = g_slist_prepend(execution->beside, beside);
    struct memory_sampler *memory = &execution->confinement.memory;
    memory->other_roots = g_slist_prepend(memory->other_roots, GINT_TO_POINTER(pid));
    return beside;
}

void beside_free(struct beside *beside)
{
    if (!beside)
        return;
    assert(beside->pid == 0);
    task_status_clear(&beside->status);
    g_free(beside->program);
    g_free(beside);
}

void beside_signal(const struct beside *beside, int signal_number)
{
    g_autoptr(GArray) sessions = g_array_new(FALSE, FALSE, sizeof(pid_t));
    if (beside->pid > 0)
        processes_signal_tree(beside->pid, signal_number, sessions);
}

void beside_kill(const struct beside *beside)
{
    if (beside->pid > 0)
        processes_kill_tree(beside->pid);
}

void beside_take_exit(struct execution *execution, struct beside *beside, int wait_status)
{
    struct memory_sampler *memory = &execution->confinement.memory;
    memory->other_roots = g_slist_remove(memory->other_roots, GINT_TO_POINTER(beside->pid));
    execution->beside = g_slist_remove(execution->beside, beside);
    beside->pid = 0;
    beside->status.exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : NO_EXIT_CODE;
    beside->status.signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    if (beside->status.signal && !beside->status.message && execution->status.reason)
        beside->status.message =
            g_strdup_printf("the command ended with its task (%s)", end_reason_name(execution->status.reason));
}

void beside_follow_leader(const struct execution *execution)
{
    if (!execution->is_leader_alive || execution->state == EXECUTION_KILLED)
        for (const GSList *item = execution->beside; item; item = item->next)
            if (!((const struct beside *)item->data)->is_step || execution->state != EXECUTION_STOPPING)
                beside_kill(item->data);
}
