/* Replicas are compared twice: by their records, and in memory for what a record might have left out. */
#include <string.h>

#include "oracle/checks/checks.h"
#include "service/model/job/index.h"
#include "service/model/user/quota.h"

#define SAME(field)                     \
    do {                                \
        if (one->field != other->field) \
            return #field;              \
    } while (0)

/* Each of these returns the first field that differs, or NULL. */

static const char *compare_attempts(const struct attempt *one, const struct attempt *other)
{
    if (!one || !other)
        return one || other ? "the number of attempts" : NULL;
    SAME(id.counter);
    SAME(gpus);
    SAME(number);
    SAME(revision);
    if (one->node)
        SAME(request->resources.amount[RESOURCE_CPU]);
    SAME(gang_port);
    SAME(time_limit_ms);
    if (task_signals_last_number(one->signals) != task_signals_last_number(other->signals))
        return "an attempt's signals";
    SAME(started_at_ms);
    SAME(finished_at_ms);
    SAME(stop_reason);
    SAME(stop_grace_ms);
    SAME(stopped_at_ms);
    SAME(displaced);
    if (one->node)
        SAME(shelter_depth);
    SAME(interrupted);
    SAME(strikes);
    SAME(strikes_version);
    SAME(outcome.reason);
    SAME(outcome.exit_code);
    SAME(outcome.is_outage);
    if (g_strcmp0(one->outcome.output_tail, other->outcome.output_tail) != 0)
        return "outcome.output_tail";
    return compare_attempts(one->previous, other->previous);
}

static const char *compare_tasks(const struct task *one, const struct task *other)
{
    if (!one || !other)
        return one || other ? "the set of tasks" : NULL;
    SAME(end);
    SAME(cancel_wanted);
    SAME(is_moving);
    SAME(is_undecided);
    SAME(is_held);
    SAME(cancelled_by);
    SAME(failures);
    SAME(retry_at_ms);
    return compare_attempts(one->attempt, other->attempt);
}

static const char *compare_jobs(const struct job *one, const struct job *other)
{
    if (!other)
        return "the set of jobs";
    SAME(number);
    SAME(cancelled_by);
    SAME(settings.priority);
    SAME(settings.held);
    SAME(settings.max_parallel);
    SAME(settings.time_limit_ms);
    SAME(finished_at_ms);
    SAME(ready);
    SAME(pending);
    SAME(is_running);
    SAME(stored_bytes);
    SAME(account->quota->active_bytes);
    SAME(account->quota->ended_bytes);
    if (one->is_unfinished)
        SAME(account->weight);
    const char *field = NULL;
    for (uint32_t position = 0; position < one->settings.count && !field; position++) {
        uint32_t index = job_index_at(one, position);
        if (task_state(one, index) != task_state(other, index))
            return "the state of a task";
        field = compare_tasks(task_find(one, index), task_find(other, index));
    }
    return field;
}

static const char *compare_nodes(const struct node *one, const struct node *other)
{
    if (!other)
        return "the set of nodes";
    SAME(disabled_gpus);
    if (!node_has_gpu_report(one, &(struct gpu_report){(const char **)other->gpu_models,
                                                       (const char **)other->gpu_problems, other->unusable_gpus}))
        return "the report of GPUs";
    SAME(cordoned);
    SAME(draining);
    SAME(drain_at_ms);
    SAME(drain_deadline_ms);
    SAME(lost);
    SAME(launch_failures);
    SAME(rests);
    SAME(rested_until_ms);
    if (memcmp(&one->capacity, &other->capacity, sizeof one->capacity) != 0)
        return "capacity";
    if (!node_has_only_users(one, other->only_users ? (const char *const *)other->only_users : (const char *[]){NULL}))
        return "only_users";
    return g_string_equal(one->labels->encoded, other->labels->encoded) ? NULL : "labels";
}

static const char *compare_memory(struct model *one, struct model *other)
{
    SAME(ended_tasks);
    SAME(last_number);
    const char *field = NULL;
    struct job_walk walk = job_walk_before(one, UINT64_MAX);
    for (const struct job *job; !field && (job = job_walk_next(&walk));)
        field = compare_jobs(job, job_find(other, job->id));
    for (GTreeNode *entry = g_tree_node_first(one->nodes); entry && !field; entry = g_tree_node_next(entry))
        field = compare_nodes(g_tree_node_value(entry), node_find(other, g_tree_node_key(entry)));
    return field;
}

/* Of a node only the name: when it was last heard is each replica's own. */
static void list_record(void *context, const struct record *record)
{
    GPtrArray *records = context;
    GString *text = g_string_new_len(record->key.data, (gssize)record->key.length);
    g_string_append_len(text, "", 1);
    if (record->kind != RECORD_NODE)
        g_string_append_len(text, record->value.data, (gssize)record->value.length);
    g_ptr_array_add(records, g_string_free_to_bytes(text));
}

static GPtrArray *list_records(struct model *model)
{
    GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    record_each(model, list_record, records);
    return records;
}

bool check_same_memory(struct world *world, struct model *copy, const char *name)
{
    const char *field = compare_memory(world->leader.model, copy);
    return !field || world_fail(world, "%s differs from the leader in %s", name, field);
}

bool check_same_records(struct world *world, struct model *copy, const char *name)
{
    g_autoptr(GPtrArray) expected = list_records(world->leader.model);
    g_autoptr(GPtrArray) found = list_records(copy);
    for (guint index = 0; index < MIN(expected->len, found->len); index++)
        if (!g_bytes_equal(expected->pdata[index], found->pdata[index]))
            return world_fail(world, "%s differs from the leader in the record '%s'", name,
                              (const char *)g_bytes_get_data(expected->pdata[index], NULL));
    return expected->len == found->len || world_fail(world, "%s has other records than the leader", name);
}
