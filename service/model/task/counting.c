#include "service/model/task/counting.h"

#include <assert.h>

#include "service/model/core/changes.h"
#include "service/model/job/refresh.h"
#include "service/model/job/service.h"
#include "service/model/job/totals.h"
#include "service/model/task/output_tail.h"
#include "service/model/task/pairing.h"
#include "service/model/task/suspect.h"

static bool index_before(const struct heap_link *one, const struct heap_link *other)
{
    return CONTAINER_OF(one, struct task, in_ready)->index < CONTAINER_OF(other, struct task, in_ready)->index;
}

static bool retried_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct task *first = CONTAINER_OF(one, struct task, in_backoff);
    const struct task *second = CONTAINER_OF(other, struct task, in_backoff);
    return first->retry_at_ms < second->retry_at_ms;
}

struct task *task_ensure(struct job *job, uint32_t index)
{
    struct task *task = task_find(job, index);
    if (task)
        return task;
    task = g_new0(struct task, 1);
    task->job = job;
    task->index = index;
    struct job_run *run = job_ensure_run(job);
    g_hash_table_insert(run->tasks, GUINT_TO_POINTER(index), task);
    run->surplus += task_is_surplus(task);
    run->unplaced++;
    if (job_position(job, index) == run->first_fresh)
        job_advance_first_fresh(job);
    if (job_pairing(job))
        pairing_forget(job, index);
    return task;
}

static void tally(struct task *task, int tasks)
{
    struct job_run *run = task->job->run;
    if (task->is_undecided)
        suspect_count_task(task, tasks);
    if (task->end == TASK_PENDING && !task_is_live(task)) {
        run->unplaced += task->attempt ? 0 : tasks;
        run->held += task->is_held ? tasks : 0;
    }
    run->tail_bytes += tasks * output_tail_bytes(task);
    if (task->attempt)
        run->kept_attempts += tasks * MIN((int64_t)task->attempt->number + 1, TASK_ATTEMPTS_KEPT);
    else if (task->end == TASK_CANCELLED)
        run->kept_attempts += tasks;
    if (task_is_surplus(task))
        run->surplus_live += task_is_live(task) ? tasks : 0;
    else if (task->end == TASK_SUCCEEDED)
        run->succeeded += tasks;
    else if (task->end == TASK_FAILED)
        run->failed += tasks;
    else if (task->end == TASK_CANCELLED)
        run->cancelled += tasks;
}

void task_uncount(struct model *model, struct task *task)
{
    tally(task, -1);
    heap_remove(&task->job->run->ready, &task->in_ready, index_before);
    heap_remove(&model->backoffs, &task->in_backoff, retried_before);
}

static bool ended_later(const struct task *one, const struct task *other)
{
    return one->ended_at_ms != other->ended_at_ms ? one->ended_at_ms > other->ended_at_ms : one->index > other->index;
}

void task_count(struct model *model, struct task *task)
{
    assert(!heap_holds(&task->in_ready) && !heap_holds(&task->in_backoff));
    assert(!task->attempt || task_is_live(task) == (task->attempt->outcome.reason == REASON_NONE));
    assert(!task_is_live(task) || (task->end == TASK_PENDING && !task->is_undecided));
    struct job_run *run = task->job->run;
    tally(task, 1);
    run->ended_at_ms = MAX(run->ended_at_ms, task->ended_at_ms);
    if (task->end == TASK_SUCCEEDED && (!run->last_success || ended_later(task, run->last_success)))
        run->last_success = task;
    if (task->end != TASK_PENDING || task_is_live(task) || task_is_surplus(task) || task->is_undecided || task->is_held)
        return;
    if (task->retry_at_ms > model->now_ms)
        heap_place(&model->backoffs, &task->in_backoff, retried_before);
    else
        heap_place(&run->ready, &task->in_ready, index_before);
}

void task_end(const struct model *model, struct task *task, enum task_state end)
{
    assert(task->end == TASK_PENDING && !task_is_live(task));
    assert(end >= TASK_SUCCEEDED);
    task->end = end;
    task->ended_at_ms = model->now_ms;
}

void task_changed(struct model *model, struct task *task)
{
    changes_note(model, RECORD_TASK, task, &task->stored);
    service_hasten_review(model, task->job);
    ANNOUNCE(model, task_changed, task);
    dependency_note_task(model, task->job, task->index);
    if (task->end != TASK_PENDING)
        pairing_note_end(model, task->job, task->index);
}

int64_t task_next_backoff_end_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->backoffs);
    return first ? CONTAINER_OF(first, struct task, in_backoff)->retry_at_ms : NEVER;
}

void task_end_backoffs(struct model *model)
{
    while (task_next_backoff_end_ms(model) <= model->now_ms) {
        struct task *task = CONTAINER_OF(heap_first(&model->backoffs), struct task, in_backoff);
        task_uncount(model, task);
        task_count(model, task);
        job_refresh(model, task->job);
    }
}

void task_discard(struct model *model, struct task *task)
{
    task_uncount(model, task);
    task->job->run->surplus -= task_is_surplus(task);
    if (task->job->run->last_success == task)
        task->job->run->last_success = NULL;
    if (task_is_live(task))
        attempt_vacate(model, task->attempt);
    task_free(model, task);
}

void attempt_count_shelter(const struct attempt *attempt, int tasks)
{
    if (attempt->shelter_depth == 0)
        return;
    for (struct queue *queue = attempt->task->job->account->queue; queue->parent; queue = queue->parent)
        if (queue->depth <= attempt->shelter_depth)
            request_add_to(&queue->sheltered, attempt->request, tasks);
}

struct tenure attempt_tenure(const struct attempt *attempt)
{
    return (struct tenure){&attempt->request->resources, attempt->request->asked, attempt->assigned_at_ms};
}

static void count_live(struct model *model, struct attempt *attempt, int tasks)
{
    struct job *job = attempt->task->job;
    totals_occupy_node(attempt->node, attempt->request, attempt->gpus, tasks);
    totals_hold(job, attempt->request, HOLDING_USED, tasks);
    if (attempt->stop_reason != REASON_NONE)
        totals_hold(job, attempt->request, HOLDING_STOPPING, tasks);
    attempt_count_shelter(attempt, tasks);
    node_count_attempts(model, attempt->node, tasks);
    suspect_count_live(attempt, tasks);
    job->run->live += tasks;
    job->account->live_tasks += tasks;
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent)
        queue->live_tasks += tasks;
    past_use_count_live(model, job->account, attempt_tenure(attempt), tasks);
}

void attempt_occupy(struct model *model, struct attempt *attempt, struct node *node)
{
    assert(!attempt->node && attempt == attempt->task->attempt);
    struct job *job = attempt->task->job;
    attempt->node = node;
    count_live(model, attempt, 1);
    list_append(&node->attempts, &attempt->on_node);
    list_append(&job->run->attempts, &attempt->of_job);
    if (job->run->live == 1)
        list_append(&job->account->busy_jobs, &job->run->busy);
    g_hash_table_add(model->live_attempts, &attempt->id);
    ANNOUNCE(model, attempt_began, attempt);
}

void attempt_vacate(struct model *model, struct attempt *attempt)
{
    assert(attempt->node && attempt->task->job->run->live > 0);
    count_live(model, attempt, -1);
    list_remove(&attempt->on_node);
    list_remove(&attempt->of_job);
    if (attempt->task->job->run->live == 0)
        list_remove(&attempt->task->job->run->busy);
    g_hash_table_remove(model->live_attempts, &attempt->id);
    ANNOUNCE(model, attempt_ended, attempt);
    attempt->node = NULL;
}

void attempt_mark_stopping(struct model *model, struct attempt *attempt, enum end_reason reason, int32_t grace_ms,
                           int64_t at_ms)
{
    assert(attempt->node && attempt->stop_reason == REASON_NONE && reason != REASON_NONE);
    attempt->stop_reason = reason;
    attempt->stop_grace_ms = grace_ms;
    attempt->stopped_at_ms = at_ms;
    totals_hold(attempt->task->job, attempt->request, HOLDING_STOPPING, 1);
    ANNOUNCE(model, attempt_stopping, attempt);
}
