/* The end of an attempt: whose fault it was, and whether its task ends, backs off or waits again. */
#include <string.h>

#include "service/model/task/suspect.h"
#include "service/model/transitions.h"

enum {
    BACKOFF_FIRST_MS = 1000,
    BACKOFF_MAX_MS = 300000,
    SERVICE_STEADY_MS = 300000,
    /* On so many different nodes, the common cause is the task. */
    LAUNCH_FAILURE_NODES = 3,
    LOSS_NODES = 5,
    OUTAGES_WITHOUT_BACKOFF = 2,
};

enum fault { FAULT_NONE, FAULT_OWN, FAULT_NODE, FAULT_INTERRUPTED, FAULT_OTHER_MEMBER };

static bool met_outage(const struct attempt *attempt)
{
    return attempt->outcome.reason == REASON_LAUNCH_FAILED && attempt->outcome.is_outage;
}

/* An outage says nothing of the task. */
static bool ended_so(const struct attempt *attempt, enum end_reason reason)
{
    return attempt->outcome.reason == reason && !met_outage(attempt);
}

static bool ended_so_on(const struct attempt *attempt, enum end_reason reason, const char *node_name)
{
    for (; attempt; attempt = attempt->previous)
        if (ended_so(attempt, reason) && strcmp(attempt->node_name, node_name) == 0)
            return true;
    return false;
}

/* On how many different nodes this attempt and those before it ended for its reason. */
static int count_nodes(const struct attempt *newest)
{
    int nodes = 0;
    enum end_reason reason = newest->outcome.reason;
    for (const struct attempt *attempt = newest; attempt; attempt = attempt->previous)
        nodes += ended_so(attempt, reason) && !ended_so_on(attempt->previous, reason, attempt->node_name);
    return nodes;
}

static enum fault find_fault(const struct attempt *attempt)
{
    switch (attempt->outcome.reason) {
    case REASON_LAUNCH_FAILED:
        return !met_outage(attempt) && count_nodes(attempt) >= LAUNCH_FAILURE_NODES ? FAULT_OWN : FAULT_NODE;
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
    enum fault fault = find_fault(attempt);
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

static void finish(const struct model *model, struct task *task, enum task_state end)
{
    task->end = end;
    task->ended_at_ms = model->now_ms;
}

static bool is_cancelled(const struct task *task)
{
    return task->cancel_wanted || task->job->cancelled_at_ms;
}

/* A task's count of failures once this attempt is among them. A service that had run steadily starts afresh. */
static uint32_t count_failures(const struct attempt *failed)
{
    bool was_steady = failed->started_at_ms && failed->finished_at_ms - failed->started_at_ms >= SERVICE_STEADY_MS;
    return job_is_service(failed->task->job) && was_steady ? 0 : MIN(failed->task->failures + 1, INT32_MAX);
}

static int64_t retry_at_ms(const struct model *model, uint32_t failures, const struct attempt *failed)
{
    return failures > 0 ? model->now_ms + backoff_ms(failures, failed->id) : 0;
}

/* An outage may be one node's, so at first the task goes straight to another. One that it keeps meeting is the
 * cluster's, and the task backs off rather than try every node. Returns 0 for at once. */
static int64_t outage_retry_at_ms(const struct model *model, const struct attempt *newest)
{
    if (!met_outage(newest))
        return 0;
    uint32_t outages = 0;
    for (const struct attempt *attempt = newest; attempt; attempt = attempt->previous) {
        if (attempt->outcome.reason != REASON_LAUNCH_FAILED && attempt->outcome.reason != REASON_GANG_BROKEN)
            break;
        outages += met_outage(attempt);
    }
    return retry_at_ms(model, outages - MIN(outages, OUTAGES_WITHOUT_BACKOFF), newest);
}

static void judge_service_task(const struct model *model, struct task *task, enum fault fault)
{
    if (is_cancelled(task)) {
        finish(model, task, TASK_CANCELLED);
    } else if (fault == FAULT_OWN && task->attempt->stop_reason != REASON_CANCELLED) {
        task->failures = count_failures(task->attempt);
        task->retry_at_ms = retry_at_ms(model, task->failures, task->attempt);
    } else if (met_outage(task->attempt)) {
        task->retry_at_ms = outage_retry_at_ms(model, task->attempt);
    }
}

/* Returns whether the task is spared the failure, for good or until more is known of its node. */
static bool spare_unrunnable(const struct model *model, struct task *task)
{
    if (suspect_is_to_blame(model, task))
        return true;
    task->is_undecided = task->failures >= task->job->settings.retries && suspect_may_be_to_blame(task);
    return task->is_undecided;
}

static void judge_alone(const struct model *model, struct task *task, enum fault fault)
{
    const struct job_settings *settings = &task->job->settings;
    enum end_reason reason = task->attempt->outcome.reason;
    if (!is_cancelled(task) && spare_unrunnable(model, task))
        return;
    bool fails = fault == FAULT_OWN ? ++task->failures > settings->retries : false;
    if (is_cancelled(task))
        finish(model, task,
               fails && reason != REASON_CANCELLED && reason != REASON_LOST ? TASK_FAILED : TASK_CANCELLED);
    else if (fails || (!settings->requeue && (fault == FAULT_INTERRUPTED || reason == REASON_LOST)))
        finish(model, task, TASK_FAILED);
    else if (fault == FAULT_OWN)
        task->retry_at_ms = retry_at_ms(model, task->failures, task->attempt);
    else if (met_outage(task->attempt))
        task->retry_at_ms = outage_retry_at_ms(model, task->attempt);
}

/* How the last attempts of a gang's members ended. */
struct gang_ending {
    uint32_t successes;
    bool was_interrupted;
    const struct attempt *culprit; /* the one whose failure counts against the gang, if any */
    int64_t outage_retry_at_ms;    /* the latest of its members' */
};

/* The members that lose a peer exit with an error, often before the cluster has noticed the loss. So where the cluster
 * has broken the gang, no exit counts against it, whichever was reported first. */
static struct gang_ending find_gang_ending(const struct model *model, const struct job *job)
{
    struct gang_ending ending = {0};
    const struct attempt *exited = NULL;
    bool failed_to_launch = false;
    for (uint32_t index = 0; index < job->settings.count; index++) {
        const struct task *task = task_find(job, index);
        if (!task || !task->attempt)
            continue;
        enum fault fault = find_fault(task->attempt);
        ending.successes += fault == FAULT_NONE;
        ending.was_interrupted |= fault == FAULT_INTERRUPTED;
        failed_to_launch |= fault == FAULT_NODE;
        ending.outage_retry_at_ms = MAX(ending.outage_retry_at_ms, outage_retry_at_ms(model, task->attempt));
        if (fault == FAULT_OWN)
            *(task->attempt->outcome.reason == REASON_EXITED ? &exited : &ending.culprit) = task->attempt;
    }
    if (!ending.culprit && !ending.was_interrupted && !failed_to_launch)
        ending.culprit = exited;
    return ending;
}

/* The members share one fate, as they share one count of failures. */
void gang_judge(struct model *model, struct job *job)
{
    const struct job_run *run = job->run;
    if (job->cancelled_at_ms)
        return;
    struct gang_ending ending = find_gang_ending(model, job);
    uint32_t failures = ending.culprit ? count_failures(ending.culprit) : 0;
    bool succeeds = ending.successes == job->settings.count && run->cancelled == 0;
    bool ends = succeeds || run->succeeded + run->failed + run->cancelled > 0 ||
                (ending.was_interrupted && !job->settings.requeue) ||
                (failures > job->settings.retries && !job_is_service(job));

    for (uint32_t index = 0; index < job->settings.count && (ends || ending.culprit || ending.outage_retry_at_ms);
         index++) {
        struct task *task = task_materialise(job, index);
        if (task->end != TASK_PENDING)
            continue;
        task_uncount(model, task);
        if (ending.culprit)
            task->failures = failures;
        if (ends)
            finish(model, task, succeeds ? TASK_SUCCEEDED : TASK_FAILED);
        else
            task->retry_at_ms = MAX(retry_at_ms(model, failures, ending.culprit), ending.outage_retry_at_ms);
        task_count(model, task);
        task_changed(model, task);
    }
}

void attempt_end(struct model *model, struct attempt *attempt, const struct task_status *outcome)
{
    struct task *task = attempt->task;
    struct job *job = task->job;
    struct node *node = attempt->node;
    attempt->outcome = *outcome;
    attempt->outcome.message = g_strdup(outcome->message);
    attempt->finished_at_ms = model->now_ms;
    task_uncount(model, task);
    attempt_vacate(model, attempt);
    usage_charge(model, attempt);
    if (outcome->reason == REASON_LAUNCH_FAILED || outcome->reason == REASON_EXITED)
        node_judge_launch(model, node, outcome);
    bool has_cleared_node = suspect_judge_node(attempt);

    enum fault fault = find_fault(attempt);
    if (!job->settings.gang && fault == FAULT_NONE)
        finish(model, task, TASK_SUCCEEDED);
    else if (!job->settings.gang && job_is_service(job))
        judge_service_task(model, task, fault);
    else if (!job->settings.gang)
        judge_alone(model, task, fault);
    else if (is_cancelled(task))
        finish(model, task, TASK_CANCELLED);
    task_count(model, task);
    task_changed(model, task);

    if (job->settings.gang && fault != FAULT_NONE && attempt->stop_reason == REASON_NONE)
        attempt_stop_gang(model, job, REASON_GANG_BROKEN, fault != FAULT_OWN);
    if (job->settings.gang && job->run->live == 0)
        gang_judge(model, job);
    if (fault == FAULT_OWN)
        revision_judge_failure(model, attempt);
    suspect_decide(model, job, has_cleared_node);
    job_settle(model, job);
}
