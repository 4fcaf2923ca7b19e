#include "api/routes/jobs/entry.h"

#include "api/handler/lookup.h"
#include "base/json/write.h"
#include "base/stream/message.h"

bool entry_check_node(struct call *call, const struct attempt *attempt, enum capability capability)
{
    const struct node *node = node_find(call->model, attempt->node_name);
    if (!node)
        return error_set(call->error, ERROR_GONE, "the task ran on %s, which has been deleted", attempt->node_name);
    if (node->lost)
        return error_set_code(call->error, ERROR_UNAVAILABLE, "node_unreachable",
                              "the task's node, %s, is lost; check its agent", node->name);
    const char *const *capabilities = labels_find(node->labels, LABEL_CAPABILITY);
    return (capabilities && g_strv_contains(capabilities, CAPABILITY_NAMES[capability])) ||
           error_set(call->error, ERROR_CONFLICT,
                     "the task's node, %s, has no %s: upgrade its agent, and let the node empty once so "
                     "that its keeper follows",
                     node->name, CAPABILITY_NAMES[capability]);
}

static bool check_started(struct call *call, const struct attempt *attempt, bool has_ended, const char *task)
{
    if (!attempt && has_ended)
        return error_set(call->error, ERROR_CONFLICT, "task %s ended without having run", task);
    if (!attempt)
        return error_set_code(call->error, ERROR_CONFLICT, STREAM_NOT_STARTED,
                              "task %s is not running yet; `berth why` tells what it waits for", task);
    if (!attempt->node || attempt->started_at_ms)
        return true;
    return entry_check_node(call, attempt, CAPABILITY_STREAMS) &&
           error_set_code(call->error, ERROR_UNAVAILABLE, STREAM_NOT_STARTED, "task %s is still starting; ask again",
                          task);
}

const struct attempt *entry_find(struct call *call, struct entry *entry)
{
    uint32_t index;
    const struct job *job = lookup_task_or_first(call, &index);
    if (!job || !lookup_check_owner(call, job, "get inside its tasks"))
        return NULL;
    id_format_task(job->id, index, entry->task);
    const struct task *task = task_find(job, index);
    const struct attempt *attempt = task ? task->attempt : NULL;
    if (!check_started(call, attempt, task_state(job, index) >= TASK_SUCCEEDED, entry->task) || !attempt)
        return NULL;
    id_format(attempt->id, entry->attempt);
    g_strlcpy(entry->node, attempt->node_name, sizeof entry->node);
    g_strlcpy(entry->caller, call->caller.user, sizeof entry->caller);
    g_strlcpy(entry->user, job->account->user, sizeof entry->user);
    entry->is_live = attempt->node != NULL;
    return attempt;
}

cJSON *entry_notice(const struct entry *entry, const char *kind)
{
    cJSON *notice = stream_control("attempt", json_text(entry->attempt));
    json_put(notice, "kind", json_text(kind));
    json_put(notice, "user", json_text(entry->user));
    json_put(notice, "live", json_bool(entry->is_live));
    return notice;
}
