#include "service/model/task/task.h"

#include "service/model/job/service.h"

const char *const TASK_STATE_NAMES[] = {"pending",   "assigned", "running",   "stopping",
                                        "succeeded", "failed",   "cancelled", NULL};

struct task *task_find(const struct job *job, uint32_t index)
{
    return job->run ? g_hash_table_lookup(job->run->tasks, GUINT_TO_POINTER(index)) : NULL;
}

bool task_is_surplus(const struct task *task)
{
    return task->index >= task->job->settings.count && job_is_service(task->job);
}

enum task_state task_state(const struct job *job, uint32_t index)
{
    if (job_skips_task(job, index))
        return TASK_SUCCEEDED;
    const struct task *task = task_find(job, index);
    if (task && task_is_live(task)) {
        if (task->attempt->stop_reason != REASON_NONE)
            return TASK_STOPPING;
        return task->attempt->started_at_ms ? TASK_RUNNING : TASK_ASSIGNED;
    }
    if (task && task->end != TASK_PENDING)
        return task->end;
    bool is_surplus = job_is_service(job) && index >= job->settings.count;
    return job->cancelled_at_ms || is_surplus || job_drops_task(job, index) ? TASK_CANCELLED : TASK_PENDING;
}

struct task *task_next(const struct job *job)
{
    const struct heap_link *first = job->run ? heap_first(&job->run->ready) : NULL;
    struct task *task = first ? CONTAINER_OF(first, struct task, in_ready) : NULL;
    return task && task->index < job_next_fresh(job, 0) ? task : NULL;
}

struct attempt *attempt_find(const struct model *model, struct id id)
{
    struct id *found = g_hash_table_lookup(model->live_attempts, &id);
    return found ? CONTAINER_OF(found, struct attempt, id) : NULL;
}

struct job_details *attempt_details(const struct attempt *attempt)
{
    const struct revision *earlier = revision_find(job_service(attempt->task->job), attempt->revision);
    return job_details_unpack(earlier ? &earlier->details : &attempt->task->job->details);
}

int64_t attempt_time_limit_ms(const struct attempt *attempt)
{
    bool follows_job = attempt->has_updates && attempt->node && node_is_capable(attempt->node, CAPABILITY_UPDATES);
    return follows_job ? attempt->task->job->settings.time_limit_ms : attempt->time_limit_ms;
}

int64_t attempt_ends_by_ms(const struct attempt *attempt)
{
    int64_t limit_ms = attempt_time_limit_ms(attempt), by_limit = NEVER;
    if (limit_ms != NEVER)
        by_limit = attempt->assigned_at_ms + limit_ms + attempt->task->job->settings.kill_grace_ms;
    if (attempt->stop_reason == REASON_NONE)
        return by_limit;
    return MIN(by_limit, attempt->stopped_at_ms + attempt->stop_grace_ms);
}

void attempt_set_image_digest(struct attempt *attempt, const char *digest)
{
    char *old = attempt->image_digest;
    attempt->image_digest = digest ? g_ref_string_new_intern(digest) : NULL;
    if (old)
        g_ref_string_release(old);
}

void attempt_free(struct model *model, struct attempt *attempt)
{
    while (attempt) {
        struct attempt *previous = attempt->previous;
        request_release(model, attempt->request);
        g_clear_pointer(&attempt->node_name, g_ref_string_release);
        g_clear_pointer(&attempt->address, g_ref_string_release);
        attempt_set_image_digest(attempt, NULL);
        task_status_clear(&attempt->outcome);
        g_free(attempt->ports);
        g_free(attempt->signals);
        g_free(attempt);
        attempt = previous;
    }
}

void task_free(struct model *model, struct task *task)
{
    attempt_free(model, task->attempt);
    g_free(task);
}
