/* What counts against whom. */
#include <string.h>

#include "oracle/plain/rules.h"

static bool starts_now(enum stance stance)
{
    return stance == STANCE_PLAIN || stance == STANCE_BACKFILL;
}

/* One preemptor does not wait for another's victims. */
static bool uses_a_hold(const struct view *view)
{
    return starts_now(view->stance) && view->at_ms == 0 && view->job->reserved[RESERVATION_PREEMPTION] > 0;
}

static bool awaits(const struct claim *reservation, const struct attempt *attempt)
{
    for (guint index = 0; reservation->victims && index < reservation->victims->len; index++)
        if (id_equal(g_array_index(reservation->victims, struct id, index), attempt->id))
            return true;
    return false;
}

static bool is_only_anothers_victim(const struct plain_job *job, const struct claim *stopping)
{
    bool beside_own_hold = false, is_anothers = false;
    PLAIN_EACH(claim, stopping->host->claims, stopping->host->claim_count) {
        if (claim->kind == CLAIM_PREEMPTION && claim->owner == job)
            beside_own_hold = !awaits(claim, stopping->attempt);
        else
            is_anothers |= awaits(claim, stopping->attempt);
    }
    return beside_own_hold && is_anothers;
}

static bool attempt_counts(const struct view *view, const struct claim *claim)
{
    switch (view->stance) {
    case STANCE_PREEMPTING:
        return claim->kind == CLAIM_RUNNING;
    case STANCE_RESERVING:
        return job_is_service(claim->owner->job) && claim->kind == CLAIM_RUNNING;
    case STANCE_BY_ITSELF:
        return claim->owner == view->job;
    case STANCE_ALONE:
        return false;
    default:
        if (claim->kind == CLAIM_STOPPING && uses_a_hold(view) && is_only_anothers_victim(view->job, claim))
            return false;
        return claim_end_ms(claim, view->holder ? view->holder : view->job) > view->at_ms;
    }
}

static bool yields_to(const struct plain_job *job, const struct plain_job *holder)
{
    return holder->waiting_number < job->waiting_number && job->reserved[RESERVATION_PREEMPTION] == 0;
}

bool view_counts(const struct view *view, const struct claim *claim)
{
    if (claim->attempt)
        return attempt_counts(view, claim);
    if (view->stance == STANCE_RESERVING)
        return claim->number < view->job->waiting_number &&
               !(claim->kind == CLAIM_WAITING && claim->owner->leaf == view->job->leaf);
    if (claim->kind == CLAIM_PREEMPTION)
        return starts_now(view->stance) ? claim->owner != view->job : view->stance == STANCE_PREEMPTING;
    if (view->holder)
        return claim->owner->waiting_number <= view->holder->waiting_number;
    bool is_closed =
        view->stance == STANCE_PLAIN || (view->stance == STANCE_BACKFILL && claim->owner->start_ms == NEVER);
    return is_closed && yields_to(view->job, claim->owner);
}

static bool ends_before(const struct census *census, const struct plain_job *job, const struct plain_job *holder)
{
    int64_t at_ms = holder->start_ms;
    if (!holder->is_overdue && job->run_ms <= at_ms - census->now_ms)
        return true;
    const struct job_settings *settings = &job->job->settings;
    return at_ms == NEVER || settings->time_limit_ms <= at_ms - census->now_ms - settings->kill_grace_ms;
}

void outlook_from(struct outlook *outlook, const struct census *census, const struct plain_job *job, enum stance stance)
{
    struct view now = {census, job, stance};
    outlook->count = 0;
    if (uses_a_hold(&now))
        outlook->views[outlook->count++] = (struct view){census, job, STANCE_UNRESERVED};
    outlook->views[outlook->count++] = now;
    PLAIN_EACH(holder, census->jobs, census->job_count) {
        if (stance != STANCE_BACKFILL || !yields_to(job, holder) || ends_before(census, job, holder))
            continue;
        g_assert(outlook->count < G_N_ELEMENTS(outlook->views));
        outlook->views[outlook->count++] = (struct view){census, job, stance, holder->start_ms, holder};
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
        if (scope_holds(scope, claim->owner) && view_counts(view, claim) &&
            !(claim->kind == CLAIM_STOPPING && uses_a_hold(view)) &&
            !(claim->kind == CLAIM_PREEMPTION && view->stance == STANCE_RESERVING))
            add(&held, claim->request, claim->tasks);
    /* The task uses one step of what its job has reserved. The rest stays reserved. */
    uint32_t own = view->job->reserved[RESERVATION_PREEMPTION];
    if (starts_now(view->stance) && own > view->job->step)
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
