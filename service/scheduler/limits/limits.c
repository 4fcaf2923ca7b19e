#include "service/scheduler/limits/limits.h"

#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/state.h"

int64_t limits_user_base(const struct scheduler *scheduler, const struct queue *leaf, unsigned kind)
{
    return (leaf->min.named & RESOURCE_BIT(kind) ? &leaf->min.amounts : &scheduler->model->capacity)->amount[kind];
}

static void add(struct limits *limits, struct limit limit)
{
    if (limit.kinds)
        limits->items[limits->count++] = limit;
}

void limits_of(const struct scheduler *scheduler, const struct job *job, struct limits *limits)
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
            (struct limit){WHY_QUEUE_MAX, queue, NULL, &queue->all, queue->max.named & asked, &queue->max.amounts});

    if (job->settings.tier == TIER_PRODUCTION) {
        /* A `min` that was changed after the job was accepted may no longer suit it. It then allows none. */
        bool suits = queue_min_suits(leaf->min.named, asked);
        resource_set missing = asked & RESOURCES_SCARCE & ~leaf->min.named;
        resource_set kinds = suits ? leaf->min.named & asked : missing;
        add(limits, (struct limit){WHY_PRODUCTION_QUOTA, leaf, NULL, &leaf->production, kinds ? kinds : asked,
                                   suits ? &leaf->min.amounts : &NOTHING});
    }

    if (!limits_users)
        return;
    add(limits, (struct limit){WHY_USER_LIMIT, leaf, account, &account->all, leaf->user_max.named & asked,
                               &leaf->user_max.amounts});
    if (user_limit->factor < 0)
        return;
    /* Room held for a first task above the cap keeps the user's other tasks out, whatever they ask for: beside one of
     * them it would no longer be a first task, and its victims would have gone for nothing. */
    const struct resources *held = &account->all.of[HOLDING_PREEMPTION];
    resource_set kinds = asked;
    BITS_EACH(kind, asked | resources_present(held) | resources_present(&account->all.of[HOLDING_WAITING])) {
        double cap = account->weight * (double)limits_user_base(scheduler, leaf, kind) * user_limit->factor;
        limits->factor_cap.amount[kind] = (int64_t)MIN(cap * LIMIT_TOLERANCE, (double)BOUND_AMOUNT_MAX);
        if (held->amount[kind] > limits->factor_cap.amount[kind])
            kinds |= RESOURCE_BIT(kind);
    }
    add(limits, (struct limit){WHY_USER_LIMIT, leaf, account, &account->all, kinds, &limits->factor_cap, true});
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

bool limit_counts(const struct limit *limit, const struct job *job)
{
    if (limit->account)
        return job->account == limit->account;
    return (limit->reason != WHY_PRODUCTION_QUOTA || job->settings.tier == TIER_PRODUCTION) &&
           queue_is_within(job->account->queue, limit->queue);
}

struct attempt_visit {
    struct scheduler *scheduler;
    const struct limit *limit;
    void (*visit)(void *context, struct attempt *attempt);
    void *context;
};

static void visit_account(const struct attempt_visit *visit, const struct account *account)
{
    LIST_EACH(struct job_run, run, &account->busy_jobs, busy) {
        if (!limit_counts(visit->limit, run->job))
            continue;
        visit->scheduler->work += 4 * (uint64_t)run->live;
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

void limit_each_attempt(struct scheduler *scheduler, const struct limit *limit,
                        void (*visit)(void *context, struct attempt *attempt), void *context)
{
    struct attempt_visit visiting = {scheduler, limit, visit, context};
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
            return (struct obstacle){WHY_MAX_RUNNING_JOBS, queue, .bound = queue->settings.max_running_jobs,
                                     .used = queue->running_jobs};
    if (user_is_full)
        return (struct obstacle){WHY_MAX_RUNNING_JOBS, account->queue, account, .bound = limit->max_running_jobs,
                                 .used = account->running_jobs};
    return (struct obstacle){0};
}

/* What is used, and what the preemption reservations of others still need. */
static struct resources committed(const struct limit *limit, const struct reservation_view *view)
{
    const struct resources *of = limit->holdings->of;
    struct resources usage = of[HOLDING_USED];
    int64_t own = MIN(view->preempted_for, job_step(view->job));
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        int64_t reserved = of[HOLDING_PREEMPTION].amount[kind];
        /* One preemptor does not wait for another's victims: the other will have their room. */
        if (own > 0)
            reserved -= own * view->job->request->resources.amount[kind] + of[HOLDING_STOPPING].amount[kind];
        usage.amount[kind] += MAX(reserved, 0);
    }
    return usage;
}

struct usage_at_time {
    int64_t by_ms;
    struct resources *usage;
};

static void release_if_ended(void *context, struct attempt *attempt)
{
    const struct usage_at_time *release = context;
    if (attempt_ends_by_ms(attempt) <= release->by_ms)
        resources_add(release->usage, &attempt->request->resources, -1);
}

static void add_reserved(struct resources *usage, const struct reservation_holder *holder)
{
    resources_add(usage, &holder->job->request->resources, reservation_tasks(holder->job, RESERVATION_WAITING));
}

static bool is_in_the_way(const struct limit *limit, const struct reservation_view *view,
                          const struct reservation_holder *holder)
{
    return reservation_view_yields_to_holder(view, holder->number) && limit_counts(limit, holder->job);
}

/* The first kind in which the job would pass the limit beside `usage` and the waiting reservations, or -1. One of those
 * that is itself above a `factor` is for a first task, so it leaves its user nothing. */
static int exceeded_beside(const struct limit *limit, const struct job *job, struct resources usage,
                           const struct resources *waiting)
{
    BITS_EACH(kind, limit->exempts_first_task ? resources_present(waiting) : 0)
        if (waiting->amount[kind] > limit->amounts->amount[kind])
            return (int)kind;
    resources_add(&usage, waiting, 1);
    return limit_exceeded(limit, &usage, job->request, job_step(job));
}

/* Whether the task leaves each waiter its share of the limit at its start. `usage` is without the waiters. */
static bool backfills(struct scheduler *scheduler, const struct limit *limit, const struct reservation_view *view,
                      const struct resources *usage)
{
    struct resources waiting = {0}, without_start = {0};
    LIST_EACH(struct reservation_holder, holder, &scheduler->all_holders, link) {
        if (!is_in_the_way(limit, view, holder))
            continue;
        add_reserved(&waiting, holder);
        int64_t start_ms = holder_start_ms(scheduler, holder);
        if (start_ms == NEVER) {
            add_reserved(&without_start, holder);
        } else if (view->ends_at_ms > start_ms) {
            struct resources then = *usage;
            limit_each_attempt(scheduler, limit, release_if_ended, &(struct usage_at_time){start_ms, &then});
            if (exceeded_beside(limit, view->job, then, &waiting) >= 0)
                return false;
        }
    }
    return exceeded_beside(limit, view->job, *usage, &without_start) < 0;
}

static struct obstacle check(struct scheduler *scheduler, const struct limit *limit,
                             const struct reservation_view *view)
{
    struct resources usage = committed(limit, view), waiting = {0};
    if (limit->holdings->of[HOLDING_WAITING].amount[RESOURCE_CPU] > 0)
        LIST_EACH(struct reservation_holder, holder, &scheduler->all_holders, link)
            if (is_in_the_way(limit, view, holder))
                add_reserved(&waiting, holder);

    int kind = exceeded_beside(limit, view->job, usage, &waiting);
    if (kind < 0 || (view->access == ACCESS_BACKFILL && backfills(scheduler, limit, view, &usage)))
        return (struct obstacle){0};
    int64_t used = limit->holdings->of[HOLDING_USED].amount[kind];
    return (struct obstacle){limit->reason,
                             limit->queue,
                             limit->account,
                             (unsigned)kind,
                             limit->amounts->amount[kind],
                             used,
                             usage.amount[kind] + waiting.amount[kind] - used};
}

struct obstacle room_left_check_limits(struct scheduler *scheduler, const struct reservation_view *view)
{
    struct obstacle obstacle = limits_check_running_jobs(view->job);
    struct limits limits;
    limits_of(scheduler, view->job, &limits);
    for (int at = 0; at < limits.count && !obstacle.reason; at++)
        obstacle = check(scheduler, &limits.items[at], view);
    scheduler->work += 2 + 5 * (uint64_t)limits.count;
    return obstacle;
}
