#include "service/scheduler/order/soft_limit.h"

#include "service/scheduler/limits/limits.h"

static bool has_tasks(const struct account *account)
{
    return account->live_tasks > 0 || account->ready_tasks > 0;
}

void soft_limit_follow(struct account *account)
{
    struct order_group *user = account->order_group, *leaf = account->queue->order_group;
    if (leaf && (!user || user->has_tasks != has_tasks(account)))
        leaf->active_weight_version = 0;
    if (user)
        user->has_tasks = has_tasks(account);
}

/* Summed afresh rather than kept as a running total, in which rounding errors would build up. */
static double active_weight(struct order *order, const struct queue *leaf)
{
    struct order_group *group = leaf->order_group;
    if (group->active_weight_version != order->bounds_version) {
        group->active_weight = 0;
        LIST_EACH(struct account, account, &leaf->accounts, link) {
            group->active_weight += has_tasks(account) ? account->weight : 0;
            order->cluster->work++;
        }
        group->active_weight_version = order->bounds_version;
    }
    return group->active_weight;
}

bool soft_limit_allows(struct order *order, const struct job *job)
{
    const struct account *account = job->account;
    const struct queue *leaf = account->queue;
    if (!leaf->settings.user_limit.present)
        return true;
    double weights = active_weight(order, leaf);
    double part = MAX(weights > 0 ? 1 / weights : 0, leaf->settings.user_limit.min_percent / 100);
    BITS_EACH(kind, job->request->asked) {
        int64_t asked = job->request->resources.amount[kind] * job_step(job);
        int64_t pool =
            MAX(limits_user_base(order->cluster, leaf, kind), leaf->all.of[HOLDING_USED].amount[kind] + asked);
        if ((double)(account->all.of[HOLDING_USED].amount[kind] + asked) >
            account->weight * (double)pool * part * LIMIT_TOLERANCE)
            return false;
    }
    return true;
}
