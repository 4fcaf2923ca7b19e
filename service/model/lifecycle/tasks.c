#include "service/model/lifecycle/tasks.h"

#include <assert.h>

#include "service/model/job/refresh.h"
#include "service/model/lifecycle/gang.h"
#include "service/model/lifecycle/nodes.h"
#include "service/model/services/revision.h"
#include "service/model/steps/transitions.h"
#include "service/model/task/attempt.h"
#include "service/model/task/counting.h"
#include "service/model/task/failure.h"
#include "service/model/task/output_tail.h"
#include "service/model/task/prediction.h"
#include "service/model/task/suspect.h"
#include "service/model/task/update.h"
#include "service/model/task/usage.h"
#include "service/model/user/quota.h"
#include "service/model/user/token.h"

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
    } else {
        task->retry_at_ms = failure_pause_until_ms(model, task->attempt);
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
    if (!is_cancelled(task) && fault != FAULT_REQUEUED && spare_unrunnable(model, task))
        return;
    bool fails = fault == FAULT_OWN ? ++task->failures > settings->retries : false;
    if (is_cancelled(task))
        task_end(model, task,
                 fails && reason != REASON_CANCELLED && reason != REASON_LOST ? TASK_FAILED : TASK_CANCELLED);
    else if (fails ||
             (!settings->requeue && (fault == FAULT_INTERRUPTED || (fault == FAULT_OWN && reason == REASON_LOST))))
        task_end(model, task, TASK_FAILED);
    else if (fault == FAULT_OWN)
        task->retry_at_ms = failure_retry_at_ms(model, task->failures, task->attempt);
    else
        task->retry_at_ms = failure_pause_until_ms(model, task->attempt);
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
    task_uncount(model, task);
    attempt->outcome = task_status_copy(outcome);
    attempt->finished_at_ms = model->now_ms;
    update_settle(attempt);
    attempt_vacate(model, attempt);
    if (job->settings.gang || job->settings.credential)
        token_take_from_attempt(model, attempt->id);
    usage_charge(model, attempt);
    prediction_learn(model, attempt);
    past_use_count_ended(model, job->account, attempt_tenure(attempt));
    if (outcome->reason == REASON_LAUNCH_FAILED || outcome->reason == REASON_EXITED)
        node_count_launch(model, node, outcome);
    bool has_cleared_node = suspect_update_strikes(attempt);

    enum fault fault = failure_find_fault(attempt);
    output_tail_trim(attempt, fault != FAULT_NONE && fault != FAULT_REQUEUED);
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
    if (job_steps(job))
        steps_end_with(model, attempt);

    if (job->settings.gang && fault != FAULT_NONE && attempt->stop_reason == REASON_NONE)
        attempt_stop_gang(model, job, REASON_GANG_BROKEN, fault != FAULT_OWN);
    else if (job->settings.ends_with_first && fault == FAULT_NONE && task->index == 0)
        attempt_stop_gang(model, job, REASON_GANG_ENDED, false);
    if (job->settings.gang && job->run->live == 0)
        gang_decide(model, job);
    if (fault == FAULT_OWN)
        revision_roll_back_if_at_fault(model, attempt);
    task_resolve_undecided(model, job, has_cleared_node);
    job_refresh(model, job);
    if (attempt->outcome.output_tail)
        quota_enforce_again(model, job->account->quota);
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

void task_cancel_by(struct model *model, struct job *job, uint32_t index, const char *user)
{
    if (task_state(job, index) >= TASK_SUCCEEDED)
        return;
    task_cancel(model, job, index);
    struct task *task = task_find(job, index);
    task->cancelled_by = task->cancelled_by ? task->cancelled_by : g_quark_from_string(user);
}

static void set_held(struct model *model, struct task *task, bool is_held)
{
    task_uncount(model, task);
    task->is_held = is_held;
    task_count(model, task);
    task_changed(model, task);
}

void task_hold(struct model *model, struct job *job, uint32_t index, bool is_held)
{
    const struct task *task = task_find(job, index);
    if (is_held == (task && task->is_held))
        return;
    set_held(model, task_ensure(job, index), is_held);
    job_refresh(model, job);
}

void task_release_all(struct model *model, struct job *job)
{
    if (!job->run)
        return;
    GHashTableIter iterator;
    gpointer task;
    for (g_hash_table_iter_init(&iterator, job->run->tasks); g_hash_table_iter_next(&iterator, NULL, &task);)
        if (((struct task *)task)->is_held)
            set_held(model, task, false);
    job_refresh(model, job);
}
