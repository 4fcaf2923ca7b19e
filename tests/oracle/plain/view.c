/* What counts against whom. */
#include <string.h>

#include "oracle/plain/rules.h"

static int64_t would_end_by_ms(const struct view *view)
{
    const struct job_settings *settings = &view->job->job->settings;
    if (settings->time_limit_ms == NEVER)
        return NEVER;
    return view->census->now_ms + settings->time_limit_ms + settings->kill_grace_ms;
}

static bool attempt_counts(const struct view *view, const struct claim *claim)
{
    switch (view->stance) {
    case STANCE_PREEMPTING:
        return claim->kind == CLAIM_RUNNING;
    case STANCE_RESERVING:
        return job_is_service(claim->owner->job) && claim->kind == CLAIM_RUNNING;
    case STANCE_ALONE:
        return false;
    default:
        return claim->ends_by_ms > view->at_ms;
    }
}

static bool waiting_counts(const struct view *view, const struct claim *claim)
{
    const struct plain_job *job = view->job;
    if (claim->owner == job || claim->number > job->waiting_number)
        return false;
    if (view->stance == STANCE_RESERVING)
        return true;
    if (job->reserved[RESERVATION_PREEMPTION] > 0)
        return false;
    int64_t start_ms = claim->owner->start_ms;
    if (view->stance == STANCE_BACKFILL && start_ms != NEVER)
        return would_end_by_ms(view) > start_ms && start_ms <= view->at_ms;
    return view->stance == STANCE_PLAIN || view->stance == STANCE_BACKFILL;
}

bool view_counts(const struct view *view, const struct claim *claim)
{
    if (claim->attempt)
        return attempt_counts(view, claim);
    if (claim->kind == CLAIM_WAITING)
        return waiting_counts(view, claim);
    if (view->stance == STANCE_PLAIN || view->stance == STANCE_BACKFILL)
        return claim->owner != view->job;
    return view->stance == STANCE_PREEMPTING;
}

void outlook_from(struct outlook *outlook, const struct census *census, const struct plain_job *job, enum stance stance)
{
    outlook->views[0] = (struct view){census, job, stance, 0};
    outlook->count = 1;
    PLAIN_EACH(other, census->jobs, census->job_count) {
        if (stance != STANCE_BACKFILL || other->start_ms == NEVER)
            continue;
        g_assert(outlook->count < G_N_ELEMENTS(outlook->views));
        outlook->views[outlook->count++] = (struct view){census, job, stance, other->start_ms};
    }
}

bool scope_holds(struct scope scope, const struct plain_job *job)
{
    const struct queue *queue = job->leaf;
    while (queue && queue != scope.queue)
        queue = queue->parent;
    return queue && (!scope.user || strcmp(scope.user, job->job->account->user) == 0) &&
           (!scope.production_only || job->job->settings.tier == TIER_PRODUCTION);
}

static void add(struct resources *total, const struct request *request, uint32_t tasks)
{
    BITS_EACH(kind, request->asked)
        total->amount[kind] += request->resources.amount[kind] * tasks;
}

struct resources view_held(const struct view *view, struct scope scope)
{
    struct resources held = {0};
    PLAIN_EACH(claim, view->census->claims, view->census->claim_count)
        if (scope_holds(scope, claim->owner) && view_counts(view, claim))
            add(&held, claim->request, claim->tasks);
    /* The task uses one step of what its job has reserved. The rest stays reserved. */
    uint32_t own = view->job->reserved[RESERVATION_PREEMPTION];
    if ((view->stance == STANCE_PLAIN || view->stance == STANCE_BACKFILL) && own > view->job->step)
        add(&held, view->job->job->request, own - view->job->step);
    return held;
}

struct resources scope_total(const struct census *census, struct scope scope, unsigned claim_kinds)
{
    struct resources total = {0};
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if ((claim_kinds & 1U << claim->kind) && scope_holds(scope, claim->owner))
            add(&total, claim->request, claim->tasks);
    return total;
}

struct resources plain_used(const struct census *census, const struct queue *queue)
{
    return scope_total(census, (struct scope){queue}, CLAIMS_LIVE);
}
