#include "service/scheduler/feasibility/avoidance.h"

#include "base/text.h"
#include "service/model/task/failure.h"
#include "service/model/task/suspect.h"

enum { FAILED = 1, FAILED_LAST = 2, FAILED_TO_LAUNCH = 4 };

static unsigned marks_on(const struct failures *failures, const char *node_name)
{
    return failures->nodes ? GPOINTER_TO_UINT(g_hash_table_lookup(failures->nodes, node_name)) : 0;
}

static void add_task(struct failures *failures, const struct task *task)
{
    for (const struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous) {
        if (!attempt_has_failed(attempt))
            continue;
        unsigned marks = marks_on(failures, attempt->node_name) | FAILED;
        marks |= attempt == task->attempt ? FAILED_LAST : 0;
        marks |= attempt->outcome.reason == REASON_LAUNCH_FAILED ? FAILED_TO_LAUNCH : 0;
        if (!failures->nodes)
            failures->nodes = g_hash_table_new_full(text_hash, g_str_equal, (GDestroyNotify)g_ref_string_release, NULL);
        g_hash_table_insert(failures->nodes, g_ref_string_acquire(attempt->node_name), GUINT_TO_POINTER(marks));
    }
    failures->excluded_until_ms = MAX(failures->excluded_until_ms, task_avoids_nodes_until_ms(task));
}

struct failures failures_find(const struct job *job)
{
    struct failures failures = {0};
    if (job->settings.gang) {
        for (uint32_t at = 0; job->run && at < job->run->ready.count; at++)
            add_task(&failures, CONTAINER_OF(job->run->ready.links[at], struct task, in_ready));
        return failures;
    }
    const struct task *next = task_next(job);
    if (next)
        add_task(&failures, next);
    return failures;
}

void failures_release(struct failures *failures)
{
    g_clear_pointer(&failures->nodes, g_hash_table_unref);
}

enum avoidance failures_avoidance(const struct failures *failures, const struct model *model, const struct job *job,
                                  const struct node *node)
{
    unsigned marks = marks_on(failures, node->name);
    if (((marks & FAILED_TO_LAUNCH) && failures->excluded_until_ms > model->now_ms) ||
        suspect_is_barred(model, job, node))
        return AVOIDANCE_EXCLUDED;
    if ((marks & FAILED_LAST) || suspect_is_avoided(model, job, node))
        return AVOIDANCE_FAILED_LAST;
    return marks ? AVOIDANCE_FAILED_EARLIER : AVOIDANCE_NONE;
}
