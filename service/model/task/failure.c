#include "service/model/task/failure.h"

#include <string.h>

#include "base/units.h"

enum {
    BACKOFF_FIRST_MS = 1000,
    BACKOFF_MAX_MS = 300000,
    SERVICE_STEADY_MS = 300000,
    /* On so many different nodes, the common cause is the task. */
    LAUNCH_FAILURE_NODES = 3,
    LOSS_NODES = 5,
    OUTAGES_WITHOUT_BACKOFF = 2,
    BRIEF_ATTEMPT_MS = 10000,
    BRIEF_REQUEUES_WITHOUT_BACKOFF = 10,
};

bool failure_is_outage(const struct attempt *attempt)
{
    return attempt->outcome.reason == REASON_LAUNCH_FAILED && attempt->outcome.is_outage;
}

/* An outage says nothing of the task. */
static bool ended_for(const struct attempt *attempt, enum end_reason reason)
{
    return attempt->outcome.reason == reason && !failure_is_outage(attempt);
}

static bool ended_for_on(const struct attempt *attempt, enum end_reason reason, const char *node_name)
{
    for (; attempt; attempt = attempt->previous)
        if (ended_for(attempt, reason) && strcmp(attempt->node_name, node_name) == 0)
            return true;
    return false;
}

/* On how many different nodes this attempt and those before it ended for its reason. */
static int count_nodes(const struct attempt *newest)
{
    int nodes = 0;
    enum end_reason reason = newest->outcome.reason;
    for (const struct attempt *attempt = newest; attempt; attempt = attempt->previous)
        nodes += ended_for(attempt, reason) && !ended_for_on(attempt->previous, reason, attempt->node_name);
    return nodes;
}

/* An exit code counts at the time limit too, where a task may save its state and then ask for more time. */
static bool is_requeued(const struct attempt *attempt)
{
    const struct task_status *outcome = &attempt->outcome;
    const struct job *job = attempt->task->job;
    if (attempt->stop_reason == REASON_REQUEUED)
        return true;
    if (outcome->reason == REASON_TIME_LIMIT && job_requeues_on(job, END_REASON_NAMES[REASON_TIME_LIMIT]))
        return true;
    char code[UNITS_TEXT_SIZE];
    return (outcome->reason == REASON_EXITED || outcome->reason == REASON_TIME_LIMIT) && outcome->exit_code > 0 &&
           job_requeues_on(job, units_format_integer(outcome->exit_code, code));
}

enum fault failure_find_fault(const struct attempt *attempt)
{
    if (attempt->stop_reason == REASON_GANG_ENDED)
        return FAULT_OTHER_MEMBER;
    if (is_requeued(attempt))
        return FAULT_REQUEUED;
    switch (attempt->outcome.reason) {
    case REASON_LAUNCH_FAILED:
        return !failure_is_outage(attempt) && count_nodes(attempt) >= LAUNCH_FAILURE_NODES ? FAULT_OWN : FAULT_NODE;
    case REASON_LOST:
        return count_nodes(attempt) >= LOSS_NODES ? FAULT_OWN : FAULT_INTERRUPTED;
    case REASON_PREEMPTED:
    case REASON_DRAINED:
    case REASON_REPLACED:
        return FAULT_INTERRUPTED;
    default:
        break;
    }
    if (attempt->interrupted)
        return attempt->stop_reason == REASON_GANG_BROKEN ? FAULT_OTHER_MEMBER : FAULT_INTERRUPTED;
    if (attempt->outcome.reason == REASON_EXITED && attempt->outcome.exit_code == 0 &&
        !job_is_service(attempt->task->job))
        return FAULT_NONE;
    return attempt->stop_reason == REASON_GANG_BROKEN ? FAULT_OTHER_MEMBER : FAULT_OWN;
}

/* The jitter comes from the attempt's id, so that the model needs no source of chance. */
static int64_t backoff_ms(uint32_t failures, struct id attempt)
{
    int64_t full = MIN((int64_t)BACKOFF_FIRST_MS << MIN(failures - 1, 20), BACKOFF_MAX_MS);
    uint64_t scattered = ((attempt.origin + attempt.counter) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    return full - (int64_t)(scattered % (uint64_t)(full / 2));
}

bool attempt_has_failed(const struct attempt *attempt)
{
    enum fault fault = failure_find_fault(attempt);
    return fault == FAULT_OWN || fault == FAULT_NODE;
}

int64_t task_avoids_nodes_until_ms(const struct task *task)
{
    const struct attempt *latest = NULL;
    uint32_t failures = 0;
    for (const struct attempt *attempt = task->attempt; attempt; attempt = attempt->previous)
        if (attempt->outcome.reason == REASON_LAUNCH_FAILED && failures++ == 0)
            latest = attempt;
    return latest ? latest->finished_at_ms + backoff_ms(failures + 1, latest->id) : 0;
}

uint32_t failure_count(const struct attempt *failed)
{
    bool was_steady = failed->started_at_ms && failed->finished_at_ms - failed->started_at_ms >= SERVICE_STEADY_MS;
    return job_is_service(failed->task->job) && was_steady ? 0 : MIN(failed->task->failures + 1, INT32_MAX);
}

int64_t failure_retry_at_ms(const struct model *model, uint32_t failures, const struct attempt *failed)
{
    return failures > 0 ? model->now_ms + backoff_ms(failures, failed->id) : 0;
}

/* A task that keeps asking to be requeued as soon as it starts gets nowhere, and must not keep a node busy starting it.
 */
static int64_t requeue_retry_at_ms(const struct model *model, const struct attempt *newest)
{
    uint32_t brief = 0;
    for (const struct attempt *attempt = newest;
         attempt && attempt->finished_at_ms - attempt->assigned_at_ms < BRIEF_ATTEMPT_MS &&
         (attempt->stop_reason == REASON_GANG_BROKEN || is_requeued(attempt));
         attempt = attempt->previous)
        brief++;
    return failure_retry_at_ms(model, brief - MIN(brief, BRIEF_REQUEUES_WITHOUT_BACKOFF), newest);
}

/* An outage may be one node's, so at first the task goes straight to another. One that it keeps meeting is the
 * cluster's, and the task backs off rather than try every node. */
static int64_t outage_retry_at_ms(const struct model *model, const struct attempt *newest)
{
    uint32_t outages = 0;
    for (const struct attempt *attempt = newest; attempt; attempt = attempt->previous) {
        if (attempt->outcome.reason != REASON_LAUNCH_FAILED && attempt->outcome.reason != REASON_GANG_BROKEN)
            break;
        outages += failure_is_outage(attempt);
    }
    return failure_retry_at_ms(model, outages - MIN(outages, OUTAGES_WITHOUT_BACKOFF), newest);
}

int64_t failure_pause_until_ms(const struct model *model, const struct attempt *newest)
{
    if (failure_is_outage(newest))
        return outage_retry_at_ms(model, newest);
    return is_requeued(newest) ? requeue_retry_at_ms(model, newest) : 0;
}
