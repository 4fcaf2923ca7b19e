#include "service/scheduler/limits/limits.h"

#include <assert.h>

#include "service/model/queue/bounds.h"

int64_t limits_user_base(const struct cluster *cluster, const struct queue *leaf, unsigned kind)
{
    return (leaf->min.named & RESOURCE_BIT(kind) ? &leaf->min.amounts : &cluster->model->capacity)->amount[kind];
}

static void add(struct limits *limits, struct limit limit)
{
    assert(limits->count < (int)G_N_ELEMENTS(limits->items));
    if (limit.kinds)
        limits->items[limits->count++] = limit;
}

static int64_t factor_cap(const struct cluster *cluster, const struct account *account, unsigned kind)
{
    const struct queue *leaf = account->queue;
    double cap = account->weight * (double)limits_user_base(cluster, leaf, kind) * leaf->settings.user_limit.factor;
    return (int64_t)MIN(cap * LIMIT_TOLERANCE, (double)BOUND_AMOUNT_MAX);
}

void limits_of(const struct cluster *cluster, const struct job *job, struct limits *limits)
{
    static const struct resources NOTHING;
    struct account *account = job->account;
    struct queue *leaf = account->queue;
    resource_set asked = job->request->asked;
    const struct user_limit *user_limit = &leaf->settings.user_limit;
    bool limits_users = user_limit->present;
    limits->count = 0;
    for (struct queue *queue = leaf; queue; queue = queue->parent)
        add(limits,
            (struct limit){LIMIT_QUEUE_MAX, queue, NULL, &queue->all, queue->max.named & asked, &queue->max.amounts});

    if (job->settings.tier == TIER_PRODUCTION) {
        /* A `min` that was changed after the job was accepted may no longer suit it. It then allows none. */
        bool suits = queue_min_suits(leaf->min.named, asked);
        resource_set missing = asked & RESOURCES_SCARCE & ~leaf->min.named;
        resource_set kinds = suits ? leaf->min.named & asked : missing;
        add(limits, (struct limit){LIMIT_PRODUCTION_QUOTA, leaf, NULL, &leaf->production, kinds ? kinds : asked,
                                   suits ? &leaf->min.amounts : &NOTHING});
    }

    if (!limits_users)
        return;
    add(limits, (struct limit){LIMIT_USER_CAP, leaf, account, &account->all, leaf->user_max.named & asked,
                               &leaf->user_max.amounts});
    if (user_limit->factor < 0)
        return;
    /* Room held for a first task above the cap keeps the user's other tasks out, whatever they ask for: beside one of
     * them it would no longer be a first task, and its victims would have gone for nothing. */
    const struct resources *held = &account->all.of[HOLDING_PREEMPTION];
    resource_set kinds = asked;
    BITS_EACH(kind, asked | resources_present(held) | resources_present(&account->all.of[HOLDING_WAITING])) {
        limits->factor_cap.amount[kind] = factor_cap(cluster, account, kind);
        if (held->amount[kind] > limits->factor_cap.amount[kind])
            kinds |= RESOURCE_BIT(kind);
    }
    add(limits, (struct limit){LIMIT_USER_CAP, leaf, account, &account->all, kinds, &limits->factor_cap, true});
}

void limits_own(const struct cluster *cluster, struct queue *queue, struct account *account, resource_set kinds,
                struct limits *limits)
{
    limits->count = 0;
    if (!account) {
        add(limits,
            (struct limit){LIMIT_QUEUE_MAX, queue, NULL, &queue->all, queue->max.named & kinds, &queue->max.amounts});
        if (list_is_empty(&queue->children))
            add(limits, (struct limit){LIMIT_PRODUCTION_QUOTA, queue, NULL, &queue->production,
                                       queue->min.named & kinds, &queue->min.amounts});
        return;
    }
    if (!queue->settings.user_limit.present)
        return;
    add(limits, (struct limit){LIMIT_USER_CAP, queue, account, &account->all, queue->user_max.named & kinds,
                               &queue->user_max.amounts});
    if (queue->settings.user_limit.factor < 0)
        return;
    BITS_EACH(kind, kinds)
        limits->factor_cap.amount[kind] = factor_cap(cluster, account, kind);
    add(limits, (struct limit){LIMIT_USER_CAP, queue, account, &account->all, kinds, &limits->factor_cap, true});
}

int limit_exceeded(const struct limit *limit, const struct resources *usage, const struct request *request,
                   int64_t tasks)
{
    /* Every task asks for cpu, so a user who holds none holds nothing. */
    if (limit->exempts_first_task && usage->amount[RESOURCE_CPU] == 0)
        return -1;
    BITS_EACH(kind, limit->kinds)
        if (usage->amount[kind] + request->resources.amount[kind] * tasks > limit->amounts->amount[kind])
            return (int)kind;
    return -1;
}

int limit_exceeded_beside(const struct limit *limit, struct resources usage, const struct resources *waiting,
                          const struct request *request, int64_t tasks)
{
    BITS_EACH(kind, limit->exempts_first_task ? resources_present(waiting) : 0)
        if (waiting->amount[kind] > limit->amounts->amount[kind])
            return (int)kind;
    resources_add(&usage, waiting, 1);
    return limit_exceeded(limit, &usage, request, tasks);
}

bool limit_counts(const struct limit *limit, const struct job *job)
{
    if (limit->account)
        return job->account == limit->account;
    return (limit->type != LIMIT_PRODUCTION_QUOTA || job->settings.tier == TIER_PRODUCTION) &&
           queue_is_within(job->account->queue, limit->queue);
}

struct attempt_visit {
    struct cluster *cluster;
    const struct limit *limit;
    void (*visit)(void *context, struct attempt *attempt);
    void *context;
};

static void visit_account(const struct attempt_visit *visit, const struct account *account)
{
    LIST_EACH(struct job_run, run, &account->busy_jobs, busy) {
        if (!limit_counts(visit->limit, run->job))
            continue;
        visit->cluster->work += 4 * (uint64_t)run->live;
        LIST_EACH(struct attempt, attempt, &run->attempts, of_job)
            visit->visit(visit->context, attempt);
    }
}

static void visit_queue(const struct attempt_visit *visit, const struct queue *queue)
{
    if (queue->live_tasks == 0)
        return;
    LIST_EACH(struct account, account, &queue->accounts, link)
        visit_account(visit, account);
    LIST_EACH(struct queue, child, &queue->children, sibling)
        visit_queue(visit, child);
}

void limit_each_attempt(struct cluster *cluster, const struct limit *limit,
                        void (*visit)(void *context, struct attempt *attempt), void *context)
{
    struct attempt_visit visiting = {cluster, limit, visit, context};
    if (limit->account)
        visit_account(&visiting, limit->account);
    else
        visit_queue(&visiting, limit->queue);
}

struct obstacle limits_check_running_jobs(const struct job *job)
{
    struct account *account = job->account;
    if (job->is_running)
        return (struct obstacle){0};
    const struct user_limit *limit = &account->queue->settings.user_limit;
    bool user_is_full = limit->present && account->running_jobs >= limit->max_running_jobs;
    for (struct queue *queue = account->queue; queue; queue = queue->parent)
        if (queue->running_jobs >= queue->settings.max_running_jobs)
            return (struct obstacle){LIMIT_RUNNING_JOBS, queue, .bound = queue->settings.max_running_jobs,
                                     .used = queue->running_jobs};
    if (user_is_full)
        return (struct obstacle){LIMIT_RUNNING_JOBS, account->queue, account, .bound = limit->max_running_jobs,
                                 .used = account->running_jobs};
    return (struct obstacle){0};
}
