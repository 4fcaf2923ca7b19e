#include "service/model/job/totals.h"

static void add(struct resources *total, const struct request *request, int64_t tasks)
{
    BITS_EACH(kind, request->asked)
        total->amount[kind] += request->resources.amount[kind] * tasks;
}

void totals_hold(const struct job *job, const struct request *request, enum holding holding, int64_t tasks)
{
    add(&job->account->all.of[holding], request, tasks);
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent) {
        add(&queue->all.of[holding], request, tasks);
        if (job->settings.tier == TIER_PRODUCTION)
            add(&queue->production.of[holding], request, tasks);
    }
}

void ledger_shelter(const struct attempt *attempt, int tasks)
{
    if (attempt->shelter_depth == 0)
        return;
    for (struct queue *queue = attempt->task->job->account->queue; queue->parent; queue = queue->parent)
        if (queue->depth <= attempt->shelter_depth)
            add(&queue->sheltered, attempt->request, tasks);
}

void totals_occupy_node(struct node *node, const struct request *request, uint64_t gpus, int tasks)
{
    add(&node->used, request, tasks);
    int share = (int)MIN(request->resources.amount[RESOURCE_GPU], GPU_WHOLE);
    BITS_EACH(device, gpus)
        node->gpu_used[device] = (int16_t)(node->gpu_used[device] + share * tasks);
}

void totals_count_running_job(const struct job *job, int jobs)
{
    job->account->running_jobs += jobs;
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent)
        queue->running_jobs += jobs;
}
