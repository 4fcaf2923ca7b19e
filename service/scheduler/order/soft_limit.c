#include "service/scheduler/order/soft_limit.h"

#include "service/scheduler/limits/limits.h"

static bool has_tasks(const struct account *account)
{
    return account->live_tasks > 0 || account->ready_tasks > 0;
}

void soft_limit_follow(struct account *account)
{
    struct order_group *user = account->order_group, *leaf = account->queue->order_group;
    enum user_activity activity = has_tasks(account) ? USER_ACTIVE : USER_IDLE;
    if (leaf && (!user || user->activity != activity))
        leaf->active_weight_version = 0;
    if (user)
        user->activity = activity;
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

/* Of a user of weight 1. */
static double part_of_leaf(struct order *order, const struct queue *leaf)
{
    double weights = active_weight(order, leaf);
    return MAX(weights > 0 ? 1 / weights : 0, leaf->settings.user_limit.min_percent / 100);
}

bool soft_limit_allows(struct order *order, const struct job *job)
{
    const struct account *account = job->account;
    const struct queue *leaf = account->queue;
    if (!leaf->settings.user_limit.present)
        return true;
    double part = part_of_leaf(order, leaf);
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

/* Solves soft_limit_allows() for what is asked, with a little more tolerance, which outweighs any rounding. */
void soft_limit_cut(struct order *order, const struct account *account, struct corner *ceiling)
{
    const struct queue *leaf = account->queue;
    double part = account->weight * part_of_leaf(order, leaf) * LIMIT_TOLERANCE * LIMIT_TOLERANCE;
    for (unsigned kind = 0; part < 1 && kind < AXIS_KINDS; kind++) {
        double used = (double)account->all.of[HOLDING_USED].amount[kind];
        double of_base = part * (double)limits_user_base(order->cluster, leaf, kind) - used;
        double of_usage = (part * (double)leaf->all.of[HOLDING_USED].amount[kind] - used) / (1 - part);
        corner_cut(ceiling, AXIS_STEP + kind, (int64_t)CLAMP(MAX(of_base, of_usage), 0, (double)BOUND_AMOUNT_MAX));
    }
}
