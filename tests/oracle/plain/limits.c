/* Guarantees, maxima, caps and soft limits. */
#include <math.h>
#include <string.h>

#include "oracle/plain/rules.h"

/* So that a third of 3 cores is a whole core. */
static const double ROUNDING = 1 + 1e-9;

struct bound plain_resolve(const struct census *census, const struct bound_setting *setting)
{
    struct bound bound = {setting->named, setting->amounts};
    BITS_EACH(kind, setting->percent)
        bound.amounts.amount[kind] = census->capacity.amount[kind] * setting->amounts.amount[kind] / PERCENT_WHOLE;
    return bound;
}

struct bound plain_min(const struct census *census, const struct queue *queue)
{
    struct bound min = {0}, own = plain_resolve(census, &queue->settings.min);
    LIST_EACH(struct queue, child, &queue->children, sibling) {
        struct bound below = plain_min(census, child);
        min.named |= below.named;
        resources_add(&min.amounts, &below.amounts, 1);
    }
    BITS_EACH(kind, own.named) {
        if (queue->settings.min.amounts.amount[kind] > 0)
            min.named |= RESOURCE_BIT(kind);
        min.amounts.amount[kind] = MAX(min.amounts.amount[kind], own.amounts.amount[kind]);
    }
    return min;
}

bool plain_covers(const struct census *census, const struct queue *queue, const struct request *request,
                  const struct resources *usage)
{
    struct bound min = plain_min(census, queue);
    BITS_EACH(kind, request->asked) {
        bool named = min.named & RESOURCE_BIT(kind);
        if (named ? usage->amount[kind] > min.amounts.amount[kind] : kind >= RESOURCE_GPU)
            return false;
    }
    return min.named & request->asked;
}

static struct resources with_step(struct resources held, const struct plain_job *job)
{
    resources_add(&held, &job->job->request->resources, job->step);
    return held;
}

bool plain_would_be_covered(const struct census *census, const struct plain_job *job, const struct queue *top,
                            unsigned claim_kinds)
{
    for (const struct queue *queue = job->leaf; queue != top->parent; queue = queue->parent) {
        struct resources usage = with_step(scope_total(census, (struct scope){queue}, claim_kinds), job);
        if (plain_covers(census, queue, job->job->request, &usage))
            return true;
    }
    return false;
}

static bool runs_most_jobs(const struct census *census, struct scope scope, int64_t most)
{
    int64_t running = 0;
    PLAIN_EACH(job, census->jobs, census->job_count)
        running += job->is_running && scope_holds(scope, job);
    return running >= most;
}

static struct scope user_scope(const struct plain_job *job)
{
    return (struct scope){job->leaf, job->job->account->user};
}

static bool may_start(const struct census *census, const struct plain_job *job)
{
    if (job->is_running)
        return true;
    for (const struct queue *queue = job->leaf; queue; queue = queue->parent)
        if (runs_most_jobs(census, (struct scope){queue}, queue->settings.max_running_jobs))
            return false;
    return !runs_most_jobs(census, user_scope(job), job->leaf->settings.user_limit.max_running_jobs);
}

static bool concerns(const struct view *view, struct scope scope)
{
    return !view->holder || scope_holds(scope, view->holder);
}

static bool passes(const struct view *view, struct scope scope, const struct bound_setting *setting)
{
    struct bound max = plain_resolve(view->census, setting);
    if (!max.named || !concerns(view, scope))
        return false;
    struct resources held = with_step(view_held(view, scope), view->job);
    BITS_EACH(kind, max.named & view->job->job->request->asked)
        if (held.amount[kind] > max.amounts.amount[kind])
            return true;
    return false;
}

double plain_user_weight(const struct plain_job *job)
{
    const struct user_limit *limit = &job->leaf->settings.user_limit;
    for (size_t index = 0; index < limit->weights.count; index++)
        if (strcmp(limit->weights.items[index].user, job->job->account->user) == 0)
            return limit->weights.items[index].weight;
    return 1;
}

/* The Capacity Scheduler's Q. */
static double leaf_capacity(const struct census *census, const struct queue *leaf, unsigned kind)
{
    struct bound min = plain_min(census, leaf);
    return (double)(min.named & RESOURCE_BIT(kind) ? min.amounts : census->capacity).amount[kind];
}

static int64_t waited_for(const struct view *view, unsigned kind)
{
    int64_t amount = 0;
    PLAIN_EACH(claim, view->census->claims, view->census->claim_count)
        if (claim->kind == CLAIM_WAITING && scope_holds(user_scope(view->job), claim->owner) &&
            view_counts(view, claim))
            amount += claim->request->resources.amount[kind] * claim->tasks;
    return amount;
}

static bool passes_factor(const struct view *view)
{
    const struct plain_job *job = view->job;
    double factor = job->leaf->settings.user_limit.factor;
    if (factor < 0 || !concerns(view, user_scope(job)))
        return false;
    struct resources held = view_held(view, user_scope(job));
    bool is_first_task = held.amount[RESOURCE_CPU] == 0;
    struct resources preempted_for = scope_total(view->census, user_scope(job), 1U << CLAIM_PREEMPTION);
    BITS_EACH(kind, is_first_task ? 0 : RESOURCES_ALL) {
        double cap = floor(plain_user_weight(job) * leaf_capacity(view->census, job->leaf, kind) * factor * ROUNDING);
        bool binds =
            step_amount(job, kind) > 0 || (double)MAX(preempted_for.amount[kind], waited_for(view, kind)) > cap;
        if (binds && (double)(held.amount[kind] + step_amount(job, kind)) > cap)
            return true;
    }
    return false;
}

enum why_reason view_bound_reached(const struct view *view)
{
    const struct plain_job *job = view->job;
    for (const struct queue *queue = job->leaf; queue; queue = queue->parent)
        if (passes(view, (struct scope){queue}, &queue->settings.max))
            return WHY_QUEUE_MAX;
    struct scope production = {job->leaf, .production_only = true};
    if (job->job->settings.tier == TIER_PRODUCTION && concerns(view, production)) {
        struct resources held = with_step(view_held(view, production), job);
        if (!plain_covers(view->census, job->leaf, job->job->request, &held))
            return WHY_PRODUCTION_QUOTA;
    }
    if (passes(view, user_scope(job), &job->leaf->settings.user_limit.max) || passes_factor(view))
        return WHY_USER_LIMIT;
    return WHY_NOTHING_WAITS;
}

enum why_reason plain_limit_reached(const struct census *census, const struct plain_job *job, enum stance stance)
{
    if (!may_start(census, job))
        return WHY_MAX_RUNNING_JOBS;
    struct outlook outlook;
    outlook_from(&outlook, census, job, stance);
    enum why_reason first = WHY_NOTHING_WAITS;
    PLAIN_EACH(view, outlook.views, outlook.count) {
        enum why_reason reason = view_bound_reached(view);
        if (reason && (!first || reason < first))
            first = reason;
    }
    return first;
}

static bool is_active(const struct plain_job *job)
{
    return job->ready + job->live > 0;
}

static double active_weight(const struct census *census, const struct queue *leaf)
{
    double sum = 0;
    PLAIN_EACH(job, census->jobs, census->job_count) {
        bool is_users_first = job->leaf == leaf && is_active(job);
        PLAIN_EACH(earlier, census->jobs, job - census->jobs)
            is_users_first &= !(is_active(earlier) && scope_holds(user_scope(job), earlier));
        sum += is_users_first ? plain_user_weight(job) : 0;
    }
    return sum;
}

bool plain_is_within_soft_limit(const struct census *census, const struct plain_job *job)
{
    const struct user_limit *limit = &job->leaf->settings.user_limit;
    if (!limit->present)
        return true;
    double weight = plain_user_weight(job), weights = active_weight(census, job->leaf);
    struct resources leaf = with_step(plain_used(census, job->leaf), job);
    struct resources user = with_step(scope_total(census, user_scope(job), CLAIMS_LIVE), job);
    BITS_EACH(kind, job->job->request->asked) {
        double pool = MAX(leaf_capacity(census, job->leaf, kind), (double)leaf.amount[kind]);
        double soft_limit = weight > 0 ? weight * MAX(pool / weights, pool * limit->min_percent / 100) : 0;
        if ((double)user.amount[kind] > soft_limit * ROUNDING)
            return false;
    }
    return true;
}
