#include "service/model/services/rollout.h"

#include "service/model/core/changes.h"
#include "service/model/job/refresh.h"
#include "service/model/job/service.h"
#include "service/model/services/revision.h"
#include "service/model/task/attempt.h"
#include "service/model/task/counting.h"
#include "service/model/task/task.h"

struct service_review {
    struct model *model;
    struct service *service;
    size_t most_changes;
    uint32_t moving;    /* tasks on the move */
    uint32_t misplaced; /* live attempts that are outdated or on a draining node */
    int64_t next_healthy_ms;
};

static bool is_outdated(const struct service *service, const struct attempt *attempt)
{
    return attempt->revision != service->revision;
}

static bool is_misplaced(const struct service *service, const struct attempt *live)
{
    return is_outdated(service, live) || live->node->draining;
}

/* To have lasted proves nothing while failed checks do not count. */
static int64_t healthy_at_ms(const struct service *service, const struct attempt *live)
{
    const struct service_settings *settings = &service->settings;
    return live->started_at_ms ? live->started_at_ms + settings->health_start_period_ms + settings->healthy_after_ms
                               : NEVER;
}

/* It was another revision that failed, so the current one starts without a backoff. */
static void clear_backoff(struct model *model, struct task *task)
{
    task_uncount(model, task);
    task->failures = 0;
    task->retry_at_ms = 0;
    task_count(model, task);
    task_changed(model, task);
    job_refresh(model, task->job);
}

static void end_move_if_healthy(struct service_review *review, struct task *task)
{
    int64_t healthy_ms = healthy_at_ms(review->service, task->attempt);
    if (healthy_ms > review->model->now_ms) {
        review->next_healthy_ms = MIN(review->next_healthy_ms, healthy_ms);
        return;
    }
    task->is_moving = false;
    task_changed(review->model, task);
}

static void inspect(struct service_review *review, struct task *task)
{
    struct attempt *attempt = task->attempt;
    bool misplaced = attempt->node && is_misplaced(review->service, attempt);
    review->misplaced += misplaced;
    if (task_is_surplus(task)) {
        if (attempt->node)
            attempt_stop(review->model, attempt, REASON_CANCELLED);
        return;
    }
    if (!attempt->node && task->failures > 0 && is_outdated(review->service, attempt))
        clear_backoff(review->model, task);
    if (task->is_moving && attempt->node && attempt->stop_reason == REASON_NONE && !misplaced)
        end_move_if_healthy(review, task);
    review->moving += task->is_moving;
}

/* Nobody relies yet on a young attempt of an abandoned revision, so it is replaced without waiting for the batch. */
static bool is_unproven_trial(const struct service_review *review, const struct attempt *live)
{
    const struct service *service = review->service;
    return is_outdated(service, live) && live->revision != service->stable_revision &&
           healthy_at_ms(service, live) > review->model->now_ms;
}

static void move(struct service_review *review, struct task *task)
{
    struct attempt *attempt = task->attempt;
    if (!attempt->node || attempt->stop_reason != REASON_NONE || !is_misplaced(review->service, attempt))
        return;
    /* A held service could start no replacement. */
    if ((task->job->settings.held || job_awaits_start(task->job)) && !attempt->node->draining)
        return;
    if (!task->is_moving && review->moving >= review->service->settings.batch && !is_unproven_trial(review, attempt))
        return;
    review->moving += !task->is_moving;
    task->is_moving = true;
    attempt_stop(review->model, attempt, attempt->node->draining ? REASON_DRAINED : REASON_REPLACED);
}

/* Visits, by index, the tasks that have been placed and have not ended. False if the commit filled up first. */
static bool each_task(struct service_review *review, void visit(struct service_review *review, struct task *task))
{
    const struct job *job = review->service->job;
    for (uint32_t index = 0; job->run && index < job->run->first_fresh; index++) {
        if (changes_count(review->model) >= review->most_changes)
            return false;
        struct task *task = task_find(job, index);
        if (task->attempt && task->end == TASK_PENDING)
            visit(review, task);
    }
    return true;
}

static void review_service(struct model *model, struct service *service, size_t most_changes)
{
    struct job *job = service->job;
    if (!job->is_unfinished || job->cancelled_at_ms) {
        service_cancel_review(model, service);
        return;
    }
    struct service_review review = {model, service, most_changes, .next_healthy_ms = NEVER};
    if (!each_task(&review, inspect) || (review.misplaced > 0 && !each_task(&review, move)))
        return;
    if (service->stable_revision != service->revision && review.moving == 0 && service_count_outdated(job) == 0) {
        service->stable_revision = service->revision;
        changes_note(model, RECORD_JOB, job, &job->stored);
    }
    revision_forget_unused(model, service);
    if (review.moving + review.misplaced > 0)
        service_review_at(model, service, review.next_healthy_ms);
    else
        service_cancel_review(model, service);
}

int64_t rollout_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->rollouts);
    return first ? CONTAINER_OF(first, struct service, by_review)->review_at_ms : NEVER;
}

void rollout_advance(struct model *model, size_t most_changes)
{
    while (rollout_next_due_ms(model) <= model->now_ms && changes_count(model) < most_changes)
        review_service(model, CONTAINER_OF(heap_first(&model->rollouts), struct service, by_review), most_changes);
}
