#include "service/scheduler/limits/ceiling.h"

void ceiling_cut(struct corner *ceiling, const struct limit *limit, const struct resources *usage)
{
    if (limit->exempts_first_task && usage->amount[RESOURCE_CPU] == 0)
        return;
    BITS_EACH(kind, limit->kinds & AXIS_KINDS_SET) {
        int64_t left = limit->amounts->amount[kind] - usage->amount[kind];
        if (limit->type != LIMIT_PRODUCTION_QUOTA)
            corner_cut(ceiling, AXIS_STEP + kind, left);
        else if (kind == RESOURCE_CPU || kind == RESOURCE_GPU)
            corner_cut(ceiling, kind == RESOURCE_CPU ? AXIS_PRODUCTION : AXIS_PRODUCTION_GPU, left);
    }
}

static bool runs_most_jobs(const struct queue *queue, const struct account *account)
{
    const struct user_limit *user_limit = &queue->settings.user_limit;
    return account ? user_limit->present && account->running_jobs >= user_limit->max_running_jobs
                   : queue->running_jobs >= queue->settings.max_running_jobs;
}

struct corner ceiling_of_limits(const struct cluster *cluster, struct queue *queue, struct account *account,
                                enum search_kind search)
{
    struct corner ceiling = CORNER_UNBOUNDED;
    if (runs_most_jobs(queue, account))
        ceiling.at[AXIS_NEW_JOB] = 0;
    struct limits limits;
    limits_own(cluster, queue, account, AXIS_KINDS_SET, &limits);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        const struct resources *of = limit->holdings->of;
        struct resources usage = {0};
        for (unsigned kind = 0; kind < AXIS_KINDS; kind++)
            usage.amount[kind] = of[HOLDING_USED].amount[kind] + of[HOLDING_PREEMPTION].amount[kind] +
                                 (search == SEARCH_PLAIN ? of[HOLDING_WAITING].amount[kind] : 0);
        ceiling_cut(&ceiling, limit, &usage);
    }
    return ceiling;
}

static struct corner ceiling_of_guarantee(const struct queue *queue)
{
    resource_set named = queue->min.named;
    struct corner ceiling = CORNER_UNBOUNDED;
    BITS_EACH(kind, named & AXIS_KINDS_SET)
        corner_cut(&ceiling, AXIS_STEP + kind,
                   queue->min.amounts.amount[kind] - queue->all.of[HOLDING_USED].amount[kind]);
    /* A `min` suits only a task that asks for something that it names, and for nothing scarce that it does not. */
    if (!(named & ~RESOURCES_SCARCE))
        ceiling.at[AXIS_NO_SCARCE] = 0;
    if (!(named & RESOURCE_BIT(RESOURCE_GPU)))
        ceiling.at[AXIS_STEP + RESOURCE_GPU] = 0;
    if (!(named & ~(resource_set)AXIS_KINDS_SET))
        ceiling.at[AXIS_CUSTOM] = 0;
    return ceiling;
}

struct corner ceiling_of_guarantees(const struct queue *queue, const struct queue *top)
{
    struct corner highest = ceiling_of_guarantee(top);
    for (; queue != top; queue = queue->parent) {
        struct corner ceiling = ceiling_of_guarantee(queue);
        for (int axis = 0; axis < AXES; axis++)
            highest.at[axis] = MAX(highest.at[axis], ceiling.at[axis]);
    }
    return highest;
}
