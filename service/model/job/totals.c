#include "service/model/job/totals.h"

#include <assert.h>

void totals_hold(const struct job *job, const struct request *request, enum holding holding, int64_t tasks)
{
    request_add_to(&job->account->all.of[holding], request, tasks);
    assert(resources_are_within(&job->account->all.of[holding], request->asked, NULL));
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent) {
        request_add_to(&queue->all.of[holding], request, tasks);
        if (job->settings.tier == TIER_PRODUCTION)
            request_add_to(&queue->production.of[holding], request, tasks);
    }
}

void totals_occupy_node(struct node *node, const struct request *request, uint64_t gpus, int tasks)
{
    request_add_to(&node->used, request, tasks);
    assert(resources_are_within(&node->used, request->asked, NULL));
    int share = (int)MIN(request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    BITS_EACH(device, gpus)
        node->gpu_used[device] = (int16_t)(node->gpu_used[device] + share * tasks);
}

void totals_count_running_job(const struct job *job, int jobs)
{
    job->account->running_jobs += jobs;
    assert(job->account->running_jobs >= 0);
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent)
        queue->running_jobs += jobs;
}
