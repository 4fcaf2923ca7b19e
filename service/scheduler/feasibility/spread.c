#include "service/scheduler/feasibility/spread.h"

#include <assert.h>

#include "base/text.h"
#include "service/model/task/task.h"
#include "service/scheduler/feasibility/rules.h"

struct spread_tally {
    const struct constraint *constraint;
    GHashTable *tasks; /* value to number, which is never 0 */
    int64_t most;      /* of those numbers; kept for `same` only */
};

struct spread {
    const struct job *job;
    int64_t tasks;
    uint64_t *slots;
    uint32_t words;
    bool is_confined, is_remembered;
    size_t count;
    struct spread_tally tallies[];
};

struct spread *spread_create(const struct job *job)
{
    const struct request *request = job->request;
    if (!request_relates_tasks(request))
        return NULL;
    struct spread *spread = g_malloc0(sizeof *spread + request->constraint_count * sizeof spread->tallies[0]);
    spread->job = job;
    for (uint32_t index = 0; index < request->constraint_count; index++) {
        const struct constraint *constraint = &request->constraints[index];
        if (constraint->rule == CONSTRAINT_LIMIT || constraint_is_topology(constraint))
            spread->tallies[spread->count++] =
                (struct spread_tally){constraint, g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL)};
    }
    if (job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            spread_count(spread, attempt->node, 1);
    return spread;
}

void spread_destroy(struct spread *spread)
{
    if (!spread)
        return;
    for (size_t index = 0; index < spread->count; index++)
        g_hash_table_unref(spread->tallies[index].tasks);
    g_free(spread->slots);
    g_free(spread);
}

const char *const *spread_values_of(const struct constraint *constraint, const struct node *node)
{
    const char *const *values = labels_find(node->labels, constraint->label);
    return values || constraint->rule != CONSTRAINT_NEAR ? values : labels_find(node->labels, "host");
}

static int64_t tasks_on(const struct spread_tally *tally, const char *value)
{
    return (intptr_t)g_hash_table_lookup(tally->tasks, value);
}

static void keep_most(gpointer value G_GNUC_UNUSED, gpointer tasks, gpointer most)
{
    *(int64_t *)most = MAX(*(int64_t *)most, (intptr_t)tasks);
}

static void count_in(struct spread *spread, struct spread_tally *tally, const struct node *node, int64_t tasks)
{
    const char *const *values = spread_values_of(tally->constraint, node);
    for (int at = 0; values && values[at]; at++) {
        if (text_index(values[at], values) != at) /* a value that is listed twice counts once */
            continue;
        int64_t total = tasks_on(tally, values[at]) + tasks;
        if (constraint_is_topology(tally->constraint) && (total == 0 || total == tasks))
            spread->is_remembered = false;
        if (total == 0)
            g_hash_table_remove(tally->tasks, values[at]);
        else
            g_hash_table_insert(tally->tasks, g_strdup(values[at]), (gpointer)(intptr_t)total);
        tally->most = MAX(tally->most, total);
    }
    if (tasks < 0 && tally->constraint->rule == CONSTRAINT_SAME) {
        tally->most = 0;
        g_hash_table_foreach(tally->tasks, keep_most, &tally->most);
    }
}

static bool has_to_move(const struct spread *spread, const struct node *node)
{
    return job_is_service(spread->job) && (node->draining || rules_check_job(spread->job, node) != REFUSAL_NONE);
}

void spread_count(struct spread *spread, const struct node *node, int64_t tasks)
{
    if (!spread)
        return;
    spread->tasks += tasks;
    for (struct spread_tally *tally = spread->tallies; tally < spread->tallies + spread->count; tally++)
        if (tally->constraint->rule == CONSTRAINT_LIMIT || !has_to_move(spread, node))
            count_in(spread, tally, node, tasks);
}

void spread_count_for(struct spread *spread, enum constraint_rule rule, const struct node *node, int64_t tasks)
{
    for (size_t index = 0; spread && index < spread->count; index++)
        if (spread->tallies[index].constraint->rule == rule)
            count_in(spread, &spread->tallies[index], node, tasks);
}

int64_t spread_tasks(const struct spread *spread)
{
    return spread->tasks;
}

bool spread_limits_groups(const struct spread *spread)
{
    for (const struct spread_tally *tally = spread->tallies; tally < spread->tallies + spread->count; tally++)
        if (tally->constraint->rule == CONSTRAINT_LIMIT && strcmp(tally->constraint->label, "host") != 0)
            return true;
    return false;
}

static bool is_in_use(const struct spread_tally *tally, int64_t tasks)
{
    return tasks > 0 && (tally->constraint->rule != CONSTRAINT_SAME || tasks == tally->most);
}

static bool joins_the_others(const struct spread_tally *tally, const struct node *node)
{
    if (tally->most == 0)
        return true;
    for (const char *const *value = spread_values_of(tally->constraint, node); value && *value; value++)
        if (is_in_use(tally, tasks_on(tally, *value)))
            return true;
    return false;
}

bool spread_keeps_together(const struct spread *spread, const struct node *node)
{
    const uint64_t *slots = spread_confinement(spread);
    assert(!slots || node->slot / 64 < spread->words);
    if (slots && !(slots[node->slot / 64] >> node->slot % 64 & 1))
        return false;
    for (size_t index = 0; spread && index < spread->count; index++)
        if (spread->tallies[index].constraint->rule == CONSTRAINT_SAME &&
            !joins_the_others(&spread->tallies[index], node))
            return false;
    return true;
}

int64_t spread_headroom(const struct spread *spread, const struct node *node)
{
    if (!spread)
        return INT64_MAX;
    if (!spread_keeps_together(spread, node))
        return 0;
    int64_t headroom = INT64_MAX;
    for (const struct spread_tally *tally = spread->tallies; tally < spread->tallies + spread->count; tally++) {
        if (tally->constraint->rule != CONSTRAINT_LIMIT)
            continue;
        for (const char *const *value = spread_values_of(tally->constraint, node); value && *value; value++)
            headroom = MIN(headroom, tally->constraint->limit - tasks_on(tally, *value));
    }
    return MAX(headroom, 0);
}

static const struct spread_tally *tally_of(const struct spread *spread, const struct constraint *constraint)
{
    size_t index = 0;
    while (spread->tallies[index].constraint != constraint)
        index++;
    assert(index < spread->count);
    return &spread->tallies[index];
}

GPtrArray *spread_values_in_use(const struct spread *spread, const struct constraint *constraint)
{
    const struct spread_tally *tally = tally_of(spread, constraint);
    GPtrArray *values = g_ptr_array_new();
    GHashTableIter iterator;
    gpointer value, tasks;
    for (g_hash_table_iter_init(&iterator, tally->tasks); g_hash_table_iter_next(&iterator, &value, &tasks);)
        if (is_in_use(tally, (intptr_t)tasks))
            g_ptr_array_add(values, value);
    return values;
}

guint spread_count_values(const struct spread *spread, const struct constraint *constraint)
{
    GHashTable *tasks = tally_of(spread, constraint)->tasks;
    int64_t most = 0;
    g_hash_table_foreach(tasks, keep_most, &most);
    return most == spread->tasks ? 1 : g_hash_table_size(tasks);
}

bool spread_uses_value(const struct spread *spread, const struct constraint *constraint, const char *value)
{
    const struct spread_tally *tally = tally_of(spread, constraint);
    return is_in_use(tally, tasks_on(tally, value));
}

bool spread_confine(struct spread *spread, uint64_t *slots, uint32_t words)
{
    bool differs = !spread->slots || words != spread->words || memcmp(slots, spread->slots, words * sizeof *slots) != 0;
    g_free(spread->slots);
    spread->slots = slots;
    spread->words = words;
    spread->is_confined = true;
    spread->is_remembered = false;
    return differs;
}

void spread_remember(struct spread *spread)
{
    spread->is_remembered = true;
}

bool spread_recall(struct spread *spread)
{
    return spread->is_confined = spread->is_remembered;
}

void spread_unconfine(struct spread *spread)
{
    if (spread)
        spread->is_confined = false;
}

const uint64_t *spread_confinement(const struct spread *spread)
{
    return spread && spread->is_confined ? spread->slots : NULL;
}
