#include "service/model/lifecycle/tasks.h"

#include <assert.h>

#include "service/model/job/refresh.h"
#include "service/model/lifecycle/gang.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/services/revision.h"
#include "service/model/task/attempt.h"
#include "service/model/task/counting.h"
#include "service/model/task/failure.h"
#include "service/model/task/suspect.h"
#include "service/model/task/usage.h"

static bool is_cancelled(const struct task *task)
{
    return task->cancel_wanted || task->job->cancelled_at_ms;
}

static void decide_service_task(const struct model *model, struct task *task, enum fault fault)
{
    if (is_cancelled(task)) {
        task_end(model, task, TASK_CANCELLED);
    } else if (fault == FAULT_OWN && task->attempt->stop_reason != REASON_CANCELLED) {
        task->failures = failure_count(task->attempt);
        task->retry_at_ms = failure_retry_at_ms(model, task->failures, task->attempt);
    } else if (failure_is_outage(task->attempt)) {
        task->retry_at_ms = failure_outage_retry_at_ms(model, task->attempt);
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

static void decide_batch_task(const struct model *model, struct task *task, enum fault fault)
{
    const struct job_settings *settings = &task->job->settings;
    enum end_reason reason = task->attempt->outcome.reason;
    if (!is_cancelled(task) && spare_unrunnable(model, task))
        return;
    bool fails = fault == FAULT_OWN ? ++task->failures > settings->retries : false;
    if (is_cancelled(task))
        task_end(model, task,
                 fails && reason != REASON_CANCELLED && reason != REASON_LOST ? TASK_FAILED : TASK_CANCELLED);
    else if (fails || (!settings->requeue && (fault == FAULT_INTERRUPTED || reason == REASON_LOST)))
        task_end(model, task, TASK_FAILED);
    else if (fault == FAULT_OWN)
        task->retry_at_ms = failure_retry_at_ms(model, task->failures, task->attempt);
    else if (failure_is_outage(task->attempt))
        task->retry_at_ms = failure_outage_retry_at_ms(model, task->attempt);
}

void task_resolve_undecided(struct model *model, struct job *job, bool a_node_was_cleared)
{
    struct suspect_review review = suspect_review_begin(model, job, a_node_was_cleared);
    bool fails;
    for (struct task *task; (task = suspect_review_next(&review, &fails));) {
        task_uncount(model, task);
        task->is_undecided = false;
        if (fails) {
            task->failures++;
            task_end(model, task, TASK_FAILED);
        }
        task_count(model, task);
        task_changed(model, task);
    }
}

void attempt_end(struct model *model, struct attempt *attempt, const struct task_status *outcome)
{
    assert(attempt->node && outcome->reason != REASON_NONE);
    struct task *task = attempt->task;
    struct job *job = task->job;
    struct node *node = attempt->node;
    attempt->outcome = task_status_copy(outcome);
    attempt->finished_at_ms = model->now_ms;
    task_uncount(model, task);
    attempt_vacate(model, attempt);
    usage_charge(model, attempt);
    if (outcome->reason == REASON_LAUNCH_FAILED || outcome->reason == REASON_EXITED)
        node_count_launch(model, node, outcome);
    bool has_cleared_node = suspect_update_strikes(attempt);

    enum fault fault = failure_find_fault(attempt);
    if (!job->settings.gang && fault == FAULT_NONE)
        task_end(model, task, TASK_SUCCEEDED);
    else if (!job->settings.gang && job_is_service(job))
        decide_service_task(model, task, fault);
    else if (!job->settings.gang)
        decide_batch_task(model, task, fault);
    else if (is_cancelled(task))
        task_end(model, task, TASK_CANCELLED);
    task_count(model, task);
    task_changed(model, task);

    if (job->settings.gang && fault != FAULT_NONE && attempt->stop_reason == REASON_NONE)
        attempt_stop_gang(model, job, REASON_GANG_BROKEN, fault != FAULT_OWN);
    if (job->settings.gang && job->run->live == 0)
        gang_decide(model, job);
    if (fault == FAULT_OWN)
        revision_roll_back_if_at_fault(model, attempt);
    task_resolve_undecided(model, job, has_cleared_node);
    job_refresh(model, job);
}

void task_cancel(struct model *model, struct job *job, uint32_t index)
{
    enum task_state state = task_state(job, index);
    if (state >= TASK_SUCCEEDED)
        return;
    struct task *task = task_ensure(job, index);
    task->cancel_wanted = true;
    if (state == TASK_PENDING) {
        task_uncount(model, task);
        task->is_undecided = false;
        task_end(model, task, TASK_CANCELLED);
        task_count(model, task);
    } else {
        attempt_stop(model, task->attempt, REASON_CANCELLED);
    }
    task_changed(model, task);
    if (job->settings.gang && job->run->live == 0)
        gang_decide(model, job);
    else if (job->settings.gang)
        attempt_stop_gang(model, job, REASON_GANG_BROKEN, false);
    task_resolve_undecided(model, job, false);
    job_refresh(model, job);
}
