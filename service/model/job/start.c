#include "service/model/job/start.h"

#include "service/model/job/refresh.h"
#include "service/model/job/service.h"

/* A night's jobs may all have the same time. */
enum { RELEASED_AT_ONCE = 1000 };

static bool starts_before(const struct heap_link *one, const struct heap_link *other)
{
    const struct job_start *first = CONTAINER_OF(one, struct job_start, in_starts);
    const struct job_start *second = CONTAINER_OF(other, struct job_start, in_starts);
    return first->at_ms != second->at_ms ? first->at_ms < second->at_ms
                                         : first->job->id.counter < second->job->id.counter;
}

void start_set(struct model *model, struct job *job, int64_t at_ms)
{
    if (at_ms == job_start_at_ms(job))
        return;
    struct job_extras *extras = job_ensure_extras(job);
    if (extras->start)
        heap_remove(&model->starts, &extras->start->in_starts, starts_before);
    g_free(extras->start);
    extras->start = at_ms ? g_memdup2(&(struct job_start){job, at_ms}, sizeof(struct job_start)) : NULL;
    if (at_ms > model->now_ms)
        heap_place(&model->starts, &extras->start->in_starts, starts_before);
    job->ready_since_ms = MAX(job->ready_since_ms, at_ms);
}

int64_t start_next_due_ms(const struct model *model)
{
    const struct heap_link *first = heap_first(&model->starts);
    return first ? CONTAINER_OF(first, struct job_start, in_starts)->at_ms : NEVER;
}

void start_release_due(struct model *model)
{
    for (int count = 0; count < RELEASED_AT_ONCE && start_next_due_ms(model) <= model->now_ms; count++) {
        struct job_start *start = CONTAINER_OF(heap_first(&model->starts), struct job_start, in_starts);
        heap_remove(&model->starts, &start->in_starts, starts_before);
        if (!start->job->is_unfinished)
            continue;
        service_hasten_review(model, start->job);
        job_refresh_since(model, start->job, start->at_ms);
    }
}
