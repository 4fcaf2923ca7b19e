/* Tasks: their objects, and where each is counted. */
#include "service/model/task/task.h"

#include "service/model/task/suspect.h"
#include "service/model/transitions.h"

const char *const TASK_STATE_NAMES[] = {"pending",   "assigned", "running",   "stopping",
                                        "succeeded", "failed",   "cancelled", NULL};

struct task *task_find(const struct job *job, uint32_t index)
{
    return job->run ? g_hash_table_lookup(job->run->tasks, GUINT_TO_POINTER(index)) : NULL;
}

static bool is_live(const struct task *task)
{
    return task->attempt && task->attempt->node;
}

bool task_is_surplus(const struct task *task)
{
    return task->index >= task->job->settings.count;
}

enum task_state task_state(const struct job *job, uint32_t index)
{
    if (rerun_skips(job, index))
        return TASK_SUCCEEDED;
    const struct task *task = task_find(job, index);
    if (task && is_live(task)) {
        if (task->attempt->stop_reason != REASON_NONE)
            return TASK_STOPPING;
        return task->attempt->started_at_ms ? TASK_RUNNING : TASK_ASSIGNED;
    }
    if (task && task->end != TASK_PENDING)
        return task->end;
    return job->cancelled_at_ms || index >= job->settings.count ? TASK_CANCELLED : TASK_PENDING;
}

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

void task_find_first_fresh(struct job *job)
{
    while (rerun_skips(job, job->run->first_fresh) || task_find(job, job->run->first_fresh))
        job->run->first_fresh++;
}

struct task *task_materialise(struct job *job, uint32_t index)
{
    struct task *task = task_find(job, index);
    if (task)
        return task;
    task = g_new0(struct task, 1);
    task->job = job;
    task->index = index;
    struct job_run *run = job_run(job);
    g_hash_table_insert(run->tasks, GUINT_TO_POINTER(index), task);
    run->surplus += task_is_surplus(task);
    if (index == run->first_fresh)
        task_find_first_fresh(job);
    return task;
}

static void tally(struct task *task, int tasks)
{
    struct job_run *run = task->job->run;
    if (task->is_undecided)
        suspect_count_task(task, tasks);
    if (task->attempt)
        run->kept_attempts += tasks * MIN((int64_t)task->attempt->number + 1, TASK_ATTEMPTS_KEPT);
    else if (task->end == TASK_CANCELLED)
        run->kept_attempts += tasks;
    if (task_is_surplus(task))
        run->surplus_live += is_live(task) ? tasks : 0;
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
    struct job_run *run = task->job->run;
    tally(task, 1);
    run->ended_at_ms = MAX(run->ended_at_ms, task->ended_at_ms);
    if (task->end == TASK_SUCCEEDED && (!run->last_success || ended_later(task, run->last_success)))
        run->last_success = task;
    if (task->end != TASK_PENDING || is_live(task) || task_is_surplus(task) || task->is_undecided)
        return;
    if (task->retry_at_ms > model->now_ms)
        heap_place(&model->backoffs, &task->in_backoff, retried_before);
    else
        heap_place(&run->ready, &task->in_ready, index_before);
}

void task_changed(struct model *model, struct task *task)
{
    changes_note(model, RECORD_TASK, task, &task->stored);
    rollout_note_change(model, task->job);
    ANNOUNCE(model, task_changed, task);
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
        job_settle(model, task->job);
    }
}

struct task *task_next(const struct job *job)
{
    const struct heap_link *first = job->run ? heap_first(&job->run->ready) : NULL;
    struct task *task = first ? CONTAINER_OF(first, struct task, in_ready) : NULL;
    return task && task->index < job->run->first_fresh ? task : NULL;
}

void task_cancel(struct model *model, struct job *job, uint32_t index)
{
    enum task_state state = task_state(job, index);
    if (state >= TASK_SUCCEEDED)
        return;
    struct task *task = task_materialise(job, index);
    task->cancel_wanted = true;
    if (state == TASK_PENDING) {
        task_uncount(model, task);
        task->is_undecided = false;
        task->end = TASK_CANCELLED;
        task->ended_at_ms = model->now_ms;
        task_count(model, task);
    } else {
        attempt_stop(model, task->attempt, REASON_CANCELLED);
    }
    task_changed(model, task);
    if (job->settings.gang && job->run->live == 0)
        gang_judge(model, job);
    else if (job->settings.gang)
        attempt_stop_gang(model, job, REASON_GANG_BROKEN, false);
    suspect_decide(model, job, false);
    job_settle(model, job);
}

void task_discard(struct model *model, struct task *task)
{
    task_uncount(model, task);
    task->job->run->surplus -= task_is_surplus(task);
    if (task->job->run->last_success == task)
        task->job->run->last_success = NULL;
    if (is_live(task))
        attempt_vacate(model, task->attempt);
    task_free(model, task);
}

void task_free(struct model *model, struct task *task)
{
    attempt_free(model, task->attempt);
    g_free(task);
}
