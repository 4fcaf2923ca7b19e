#include "service/scheduler/feasibility/spread.h"

#include "base/text.h"
#include "service/model/task/task.h"

struct spread {
    size_t count;
    struct spread_tally {
        const struct constraint *constraint;
        GHashTable *tasks; /* value to number */
    } tallies[];
};

struct spread *spread_create(const struct job *job)
{
    const struct request *request = job->request;
    if (!request->has_limit)
        return NULL;
    struct spread *spread = g_malloc0(sizeof *spread + request->constraint_count * sizeof spread->tallies[0]);
    for (uint32_t index = 0; index < request->constraint_count; index++)
        if (request->constraints[index].rule == CONSTRAINT_LIMIT)
            spread->tallies[spread->count++] = (struct spread_tally){
                &request->constraints[index], g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL)};
    if (job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            spread_count(spread, attempt->node, 1);
    return spread;
}

void spread_destroy(struct spread *spread)
{
    for (size_t index = 0; spread && index < spread->count; index++)
        g_hash_table_unref(spread->tallies[index].tasks);
    g_free(spread);
}

static int64_t tasks_on(const struct spread_tally *tally, const char *value)
{
    return (intptr_t)g_hash_table_lookup(tally->tasks, value);
}

void spread_count(struct spread *spread, const struct node *node, int64_t tasks)
{
    for (size_t index = 0; spread && index < spread->count; index++) {
        const struct spread_tally *tally = &spread->tallies[index];
        const char *const *values = labels_find(node->labels, tally->constraint->label);
        for (int at = 0; values && values[at]; at++)
            if (text_index(values[at], values) == at) /* a value that is listed twice counts once */
                g_hash_table_insert(tally->tasks, g_strdup(values[at]),
                                    (gpointer)(intptr_t)(tasks_on(tally, values[at]) + tasks));
    }
}

int64_t spread_headroom(const struct spread *spread, const struct node *node)
{
    int64_t headroom = INT64_MAX;
    for (size_t index = 0; spread && index < spread->count; index++) {
        const struct spread_tally *tally = &spread->tallies[index];
        for (const char *const *value = labels_find(node->labels, tally->constraint->label); value && *value; value++)
            headroom = MIN(headroom, tally->constraint->limit - tasks_on(tally, *value));
    }
    return MAX(headroom, 0);
}
