#include "api/routes/jobs/running.h"

#include "api/handler/lookup.h"
#include "api/handler/query.h"
#include "api/routes/bodies.h"
#include "service/model/task/attempt.h"
#include "service/model/task/update.h"

/* The live attempts. NULL, with the error set, if there are none. */
static GPtrArray *choose(struct call *call, const struct job *job, uint32_t index)
{
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    const struct task *task = task_find(job, index);
    if (task && task->attempt && task->attempt->node)
        g_ptr_array_add(attempts, task->attempt);
    if (index == NO_INDEX && job->run)
        LIST_EACH(struct attempt, attempt, &job->run->attempts, of_job)
            g_ptr_array_add(attempts, attempt);
    if (attempts->len > 0)
        return g_steal_pointer(&attempts);
    error_set_code(call->error, ERROR_CONFLICT, "not_running", "the %s is not running: its state is %s",
                   index == NO_INDEX ? "job" : "task",
                   index == NO_INDEX ? JOB_STATE_NAMES[job_state(job)] : TASK_STATE_NAMES[task_state(job, index)]);
    return NULL;
}

bool running_requeue(struct call *call, struct job *job, uint32_t index)
{
    if (!lookup_check_owner(call, job, "requeue it") || !query_refuse_body(call))
        return false;
    g_autoptr(GPtrArray) attempts = choose(call, job, index);
    if (!attempts)
        return false;
    if (job->cancelled_at_ms || (index != NO_INDEX && task_find(job, index)->cancel_wanted))
        return error_set_code(call->error, ERROR_CONFLICT, "not_running",
                              "it has been cancelled; once the job has ended, `berth rerun` runs it again");
    for (guint at = 0; at < attempts->len; at++)
        attempt_stop(call->model, attempts->pdata[at], REASON_REQUEUED);
    return true;
}

const struct json_field signal_fields[] = {
    {"signal", json_read_signal, .size = sizeof(int), .required = true},
    {NULL},
};

/* A signal that was kept for one of those would reach its process as it starts, before that can handle any. */
static bool drop_pulling(GPtrArray *attempts, struct error *error)
{
    for (guint at = attempts->len; at-- > 0;)
        if (((const struct attempt *)attempts->pdata[at])->is_pulling)
            g_ptr_array_remove_index_fast(attempts, at);
    return attempts->len > 0 || error_set_code(error, ERROR_CONFLICT, "not_running",
                                               "it has no process to signal yet, as its image is being pulled");
}

bool running_signal(struct call *call, struct job *job, uint32_t index)
{
    int signal;
    if (!lookup_check_owner(call, job, "signal it") ||
        !json_read_fields(call->body, signal_fields, &signal, call->error))
        return false;
    g_autoptr(GPtrArray) attempts = choose(call, job, index);
    if (!attempts || !drop_pulling(attempts, call->error))
        return false;
    for (guint at = 0; at < attempts->len; at++) {
        const struct node *node = ((const struct attempt *)attempts->pdata[at])->node;
        if (!node_is_capable(node, CAPABILITY_UPDATES))
            return error_set_code(call->error, ERROR_CONFLICT, "node_too_old",
                                  "node %s cannot pass on a signal, so none was sent; upgrade its agent", node->name);
    }
    for (guint at = 0; at < attempts->len; at++)
        attempt_signal(call->model, attempts->pdata[at], signal);
    return true;
}
