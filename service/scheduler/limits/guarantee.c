#include "service/scheduler/limits/guarantee.h"

#include "service/model/queue/bounds.h"

bool guarantee_covers(const struct queue *queue, const struct resources *usage, const struct request *request,
                      int64_t tasks)
{
    if (!queue_min_suits(queue->min.named, request->asked))
        return false;
    BITS_EACH(kind, queue->min.named & request->asked)
        if (usage->amount[kind] + request->resources.amount[kind] * tasks > queue->min.amounts.amount[kind])
            return false;
    return true;
}

bool guarantee_covers_next(const struct job *job, const struct queue *top)
{
    for (const struct queue *queue = job->account->queue; queue != top->parent; queue = queue->parent)
        if (guarantee_covers(queue, &queue->all.of[HOLDING_USED], job->request, job_step(job)))
            return true;
    return false;
}

double guarantee_ratio(const struct queue *queue, resource_set kinds)
{
    double ratio = 0;
    BITS_EACH(kind, queue->min.named & kinds) {
        int64_t min = queue->min.amounts.amount[kind];
        if (min > 0)
            ratio = MAX(ratio, (double)queue->all.of[HOLDING_USED].amount[kind] / (double)min);
    }
    return ratio;
}

static bool has_shelter_for(const struct queue *queue, const struct request *request, int64_t more_tasks)
{
    struct resources taken = queue->sheltered;
    resources_add(&taken, &queue->production.of[HOLDING_USED], 1);
    return guarantee_covers(queue, &taken, request, more_tasks);
}

unsigned guarantee_find_shelter(const struct job *job)
{
    if (!job_is_displaced(job) || job->settings.tier == TIER_PRODUCTION)
        return 0;
    const struct queue *queue = job->account->queue;
    while (queue->parent && !has_shelter_for(queue, job->request, job_step(job)))
        queue = queue->parent;
    return queue->depth;
}

bool guarantee_shelters(const struct attempt *attempt, unsigned depth)
{
    for (const struct queue *queue = attempt->task->job->account->queue; queue->depth > depth; queue = queue->parent)
        if (queue->depth <= attempt->shelter_depth && has_shelter_for(queue, attempt->request, 0))
            return true;
    return false;
}
