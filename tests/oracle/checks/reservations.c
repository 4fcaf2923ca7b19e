#include "oracle/checks/checks.h"

static GArray *reserved_places(const struct census *census, const struct plain_job *job, enum claim_kind kind)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct plain_place));
    PLAIN_EACH(claim, census->claims, census->claim_count)
        for (uint32_t task = 0; claim->owner == job && claim->kind == kind && task < claim->tasks; task++)
            g_array_append_vals(places, &(struct plain_place){claim->host}, 1);
    return places;
}

static bool fits_some_day(const struct census *census, const struct plain_job *job, const GArray *places)
{
    return places->len == job->step && job->ready > 0 && !plain_limit_reached(census, job, STANCE_RESERVING) &&
           plain_could_hold(census, job, STANCE_RESERVING, &g_array_index(places, struct plain_place, 0), places->len);
}

static bool waiting_reservation_stands(const struct census *census, const struct plain_job *job)
{
    g_autoptr(GArray) places = reserved_places(census, job, CLAIM_WAITING);
    return fits_some_day(census, job, places);
}

static const struct plain_job *holder_in(const struct census *census, const struct queue *leaf)
{
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (job->leaf == leaf && job->reserved[RESERVATION_WAITING] > 0)
            return job;
    return NULL;
}

static bool fills_a_limit(const struct census *census, const struct plain_job *job)
{
    return job->live > 0 && !job_is_service(job->job) && plain_limit_reached(census, job, STANCE_BY_ITSELF);
}

static bool some_job_fills_a_limit(const struct census *census, const struct queue *leaf)
{
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (job->leaf == leaf && job->ready > 0 && fills_a_limit(census, job))
            return true;
    return false;
}

/* One of its nodes takes no tasks for now. */
static bool may_be_voided(const struct census *census, const struct plain_job *job)
{
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (claim->owner == job && !claim->attempt && !claim->host->takes_tasks)
            return true;
    return false;
}

static bool may_end(const struct census *census, const struct plain_job *job)
{
    return may_be_voided(census, job) || job->shunning || job->leaf->inherited.reserve_after_ms == NEVER ||
           !waiting_reservation_stands(census, job);
}

bool check_release(struct world *world, const struct census *before, const struct reserved *change)
{
    const struct plain_job *job = census_job(before, change->job);
    return change->kind == RESERVATION_PREEMPTION || may_end(before, job) ||
           world_fail(world, "the reservation of %s ends although it still fits", name_of(job));
}

static bool check_takeover(struct world *world, const struct census *before, const struct plain_job *job,
                           const struct plain_job *holder)
{
    const struct reserved *first = &g_array_index(world->decision.reserved, struct reserved, 0);
    if (first->job != holder->job || first->tasks > 0)
        return world_fail(world, "%s makes a second reservation of its leaf", name_of(job));
    /* A holder with no ready task has no place in the order to compare. */
    if (may_end(before, holder))
        return true;
    bool is_due = holder->is_overdue ? job == holder
                                     : job != holder && (job->is_overdue || plain_goes_before(before, job, holder) ||
                                                         plain_may_be_light(before, job));
    return is_due || world_fail(world, "%s takes the reservation of %s out of turn", name_of(job), name_of(holder));
}

bool check_waiting_reservation(struct world *world, struct census *before, struct plain_job *job)
{
    world->counts.reservations++;
    g_autoptr(GArray) places = decision_places(&world->decision, before);
    const struct plain_job *holder = holder_in(before, job->leaf);
    if (holder && !check_takeover(world, before, job, holder))
        return false;
    if (job != holder && !has_waited(before, job, job->leaf->inherited.reserve_after_ms))
        return world_fail(world, "%s reserves before its time", name_of(job));
    if (job != holder && fills_a_limit(before, job))
        return world_fail(world, "%s reserves under a limit that its own tasks fill", name_of(job));
    return fits_some_day(before, job, places) ||
           world_fail(world, "%s reserves room that it could never use", name_of(job));
}

static bool awaits_a_victim(const struct census *census, const struct plain_job *job)
{
    PLAIN_EACH(claim, census->claims, census->claim_count)
        for (guint index = 0; claim->owner == job && claim->victims && index < claim->victims->len; index++)
            if (attempt_find(census->model, g_array_index(claim->victims, struct id, index)))
                return true;
    return false;
}

static bool check_claim(struct world *world, const struct census *census, const struct claim *claim)
{
    const struct plain_job *job = claim->owner;
    if (node_state(claim->host->node) != NODE_READY)
        return world_fail(world, "%s keeps a reservation on a node that is not ready", name_of(job));
    if (claim->expires_at_ms < census->now_ms && !awaits_a_victim(census, job))
        return world_fail(world, "%s keeps a reservation that has expired", name_of(job));
    if (job->reserved[claim->kind == CLAIM_WAITING ? RESERVATION_WAITING : RESERVATION_PREEMPTION] > job->ready)
        return world_fail(world, "%s has reserved for more tasks than are ready", name_of(job));
    if (claim->kind == CLAIM_WAITING && !waiting_reservation_stands(census, job))
        return world_fail(world, "%s keeps a reservation that no longer fits", name_of(job));
    return true;
}

static bool is_within_fair_share(const struct census *census, const struct queue *leaf)
{
    struct resources used = plain_used(census, leaf);
    BITS_EACH(kind, resources_present(&used))
        if ((double)used.amount[kind] > plain_fair_share(census, leaf, kind) - leaf->depth)
            return false;
    return true;
}

/* The room on such a node may come free too late for the job. */
static bool may_miss_a_drain(const struct census *census, const struct plain_job *job)
{
    PLAIN_EACH(host, census->nodes, census->node_count)
        if (host->node->drain_at_ms != NEVER && host->claim_count > 0 && job->job->settings.time_limit_ms != NEVER)
            return true;
    return false;
}

/* With no reservation anywhere and a leaf within its share, nothing else can stand in the way. */
static bool check_no_reservation_is_missed(struct world *world, const struct census *census)
{
    if (!list_is_empty(&census->model->reservations))
        return true;
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (has_waited(census, job, job->leaf->inherited.reserve_after_ms) && !job->shunning &&
            !job->job->request->has_limit && plain_can_place(census, job, STANCE_RESERVING) &&
            is_within_fair_share(census, job->leaf) && !some_job_fills_a_limit(census, job->leaf) &&
            !may_miss_a_drain(census, job))
            return world_fail(world, "%s has waited long enough, and nobody has reserved", name_of(job));
    return true;
}

bool check_reservations_at_rest(struct world *world, const struct census *census)
{
    PLAIN_EACH(claim, census->claims, census->claim_count)
        if (!claim->attempt && !check_claim(world, census, claim))
            return false;
    return check_no_reservation_is_missed(world, census);
}
