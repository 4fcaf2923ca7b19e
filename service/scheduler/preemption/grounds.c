#include "service/scheduler/preemption/grounds.h"

#include "service/scheduler/limits/guarantee.h"
#include "service/scheduler/order/tree.h"
#include "service/scheduler/reservation/holder.h"

struct evicted_leaf {
    const struct queue *leaf;
    struct resources amounts;
};

void evicted_add(struct evicted *evicted, const struct job *job, const struct request *request, int64_t tasks)
{
    if (!evicted->leaves)
        evicted->leaves = g_array_new(FALSE, TRUE, sizeof(struct evicted_leaf));
    guint at = 0;
    while (at < evicted->leaves->len &&
           g_array_index(evicted->leaves, struct evicted_leaf, at).leaf != job->account->queue)
        at++;
    if (at == evicted->leaves->len)
        g_array_set_size(evicted->leaves, at + 1);
    struct evicted_leaf *entry = &g_array_index(evicted->leaves, struct evicted_leaf, at);
    entry->leaf = job->account->queue;
    resources_add(&entry->amounts, &request->resources, tasks);
}

void evicted_release(struct evicted *evicted)
{
    g_clear_pointer(&evicted->leaves, g_array_unref);
}

struct resources grounds_usage(const struct held_resources *holdings)
{
    struct resources usage;
    const struct resources *of = holdings->of;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        usage.amount[kind] =
            of[HOLDING_USED].amount[kind] - of[HOLDING_STOPPING].amount[kind] + of[HOLDING_PREEMPTION].amount[kind];
    return usage;
}

static struct resources usage_after(const struct queue *queue, const struct evicted *evicted)
{
    struct resources usage = grounds_usage(&queue->all);
    for (guint at = 0; evicted->leaves && at < evicted->leaves->len; at++) {
        const struct evicted_leaf *entry = &g_array_index(evicted->leaves, struct evicted_leaf, at);
        if (queue_is_within(entry->leaf, queue))
            resources_add(&usage, &entry->amounts, -1);
    }
    return usage;
}

static bool is_within_share(const struct queue *queue, const struct resources *usage, const struct request *request,
                            uint32_t tasks, double threshold)
{
    BITS_EACH(kind, request->asked)
        if ((double)(usage->amount[kind] + request->resources.amount[kind] * tasks) >
            threshold * (double)queue->order_group->fair_share.amount[kind] * LIMIT_TOLERANCE)
            return false;
    return true;
}

void grounds_measure_path(struct path_usage *path, const struct job *job)
{
    for (const struct queue *queue = job->account->queue; queue->parent; queue = queue->parent)
        path->at_depth[queue->depth] = grounds_usage(&queue->all);
}

struct grounds grounds_of(const struct job *job, const struct path_usage *path, uint32_t tasks)
{
    bool displaced = job_is_displaced(job), covered = false;
    struct grounds grounds = {job, .tier = job->settings.tier == TIER_PRODUCTION, .priority = !displaced};
    double threshold = displaced ? 0 : job->account->queue->inherited.share_threshold;
    for (const struct queue *queue = job->account->queue; queue->parent; queue = queue->parent) {
        const struct resources *usage = &path->at_depth[queue->depth];
        covered = covered || guarantee_covers(queue, usage, job->request, tasks);
        grounds.guarantee |= (uint32_t)covered << queue->parent->depth;
        if (threshold > 0 && is_within_share(queue, usage, job->request, tasks, threshold))
            grounds.fair_share |= UINT32_C(1) << queue->parent->depth;
    }
    return grounds;
}

static int64_t preemptible_cpu(const struct queue *queue)
{
    return queue->all.of[HOLDING_USED].amount[RESOURCE_CPU] - queue->production.of[HOLDING_USED].amount[RESOURCE_CPU];
}

bool grounds_outranks(const struct job *job, const struct job *victim)
{
    return victim->account == job->account && victim->settings.tier == job->settings.tier &&
           victim->settings.priority < job->settings.priority;
}

bool grounds_may_apply(struct cluster *cluster, const struct grounds *grounds)
{
    const struct job *job = grounds->job;
    if (grounds->tier && preemptible_cpu(cluster->model->root) > 0)
        return true;
    for (const struct queue *queue = job->account->queue; queue->parent; queue = queue->parent)
        if ((grounds->guarantee | grounds->fair_share) >> queue->parent->depth & 1 &&
            preemptible_cpu(queue->parent) > preemptible_cpu(queue))
            return true;
    LIST_EACH(struct job_run, run, &job->account->busy_jobs, busy) {
        cluster->work += 4;
        if (grounds->priority && grounds_outranks(job, run->job))
            return true;
    }
    if (!grounds_reach_others(grounds) && job->account->all.of[HOLDING_WAITING].amount[RESOURCE_CPU] == 0)
        return false;
    LIST_EACH(struct reservation_holder, holder, &cluster->all_holders, link) {
        cluster->work += grounds_reach_others(grounds) ? 30 : 3;
        if (grounds_against_holder(grounds, holder->job))
            return true;
    }
    return false;
}

static unsigned common_depth(const struct queue *one, const struct queue *other)
{
    while (one->depth > 0 && !queue_is_within(other, one))
        one = one->parent;
    return one->depth;
}

static bool exceeds_share(const struct queue *queue, const struct resources *usage, resource_set kinds)
{
    BITS_EACH(kind, kinds)
        if (usage->amount[kind] > queue->order_group->fair_share.amount[kind])
            return true;
    return false;
}

int grounds_against(const struct grounds *grounds, const struct job *victim, const struct request *request,
                    const struct evicted *evicted)
{
    const struct job *job = grounds->job;
    const struct queue *leaf = victim->account->queue;
    if (grounds->priority && grounds_outranks(job, victim))
        return GROUND_PRIORITY;
    if (victim->settings.tier == TIER_PRODUCTION || leaf->inherited.is_protected)
        return -1;
    if (grounds->tier)
        return GROUND_TIER;

    unsigned depth = common_depth(leaf, job->account->queue);
    bool guarantee = grounds->guarantee >> depth & 1, fair_share = grounds->fair_share >> depth & 1;
    for (const struct queue *queue = leaf; queue->depth > depth && (guarantee || fair_share); queue = queue->parent) {
        struct resources usage = usage_after(queue, evicted);
        if (guarantee_covers(queue, &usage, request, 0))
            return -1;
        fair_share = fair_share && exceeds_share(queue, &usage, request->asked & job->request->asked);
    }
    if (guarantee)
        return GROUND_GUARANTEE;
    return fair_share ? GROUND_FAIR_SHARE : -1;
}

bool grounds_against_attempt(const struct grounds *grounds, const struct attempt *attempt)
{
    const struct job *job = grounds->job, *victim = attempt->task->job;
    int ground = grounds_against(grounds, victim, attempt->request, &(struct evicted){0});
    if (ground == GROUND_GUARANTEE && job_is_displaced(job))
        return !guarantee_shelters(attempt, common_depth(victim->account->queue, job->account->queue));
    return ground >= 0;
}

bool grounds_against_holder(const struct grounds *grounds, const struct job *holder)
{
    if (holder == grounds->job)
        return false;
    if (!grounds_reach_others(grounds))
        return grounds->priority && grounds_outranks(grounds->job, holder);
    struct evicted as_if_running = {0};
    evicted_add(&as_if_running, holder, holder->request, -(int64_t)job_step(holder));
    bool has_ground = grounds_against(grounds, holder, holder->request, &as_if_running) >= 0;
    evicted_release(&as_if_running);
    return has_ground;
}
