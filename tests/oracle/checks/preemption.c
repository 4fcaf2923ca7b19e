#include "oracle/checks/checks.h"
#include "oracle/plain/deference.h"

/* Trying every victim takes time in the square of their number. */
enum { NODES_TRIED_MAX = 50 };

static struct claim *find_claim(const struct census *census, const struct attempt *attempt)
{
    struct claim *claim = census->claims;
    while (claim->attempt != attempt)
        claim++;
    return claim;
}

bool preemption_would_succeed(const struct census *census, const struct plain_job *job,
                              const struct plain_place *places, size_t count)
{
    struct plain_job together = *job;
    together.step = (uint32_t)count;
    return !plain_limit_reached(census, &together, STANCE_PREEMPTING) &&
           plain_could_hold(census, job, STANCE_PREEMPTING, places, count);
}

static bool may_preempt(const struct census *census, const struct plain_job *job)
{
    return has_waited(census, job, job->leaf->inherited.preempt_after_ms) &&
           job->ready >= job->reserved[RESERVATION_PREEMPTION] + job->step;
}

/* Marks the victims in the order of their eviction, and lists them, each gang once. */
static bool check_grounds(struct world *world, struct census *census, const struct plain_job *job, GPtrArray *victims)
{
    for (guint index = 0; index < world->decision.stopped->len; index++) {
        struct claim *victim = find_claim(census, world->decision.stopped->pdata[index]);
        int64_t grace_ms = MIN(victim->owner->job->settings.kill_grace_ms, job->leaf->inherited.max_grace_ms);
        if (victim->attempt->stop_grace_ms != grace_ms)
            return world_fail(world, "a victim of %s gets the wrong grace", name_of(job));
        if (victim->kind == CLAIM_STOPPING)
            continue;
        if (!plain_has_ground(census, job, victim, true))
            return world_fail(world, "%s has no ground to evict %s.%u", name_of(job), name_of(victim->owner),
                              victim->attempt->task->index);
        plain_mark(victim, CLAIM_STOPPING);
        g_ptr_array_add(victims, victim);
    }
    return true;
}

bool check_preemption(struct world *world, struct census *before, struct plain_job *job)
{
    world->counts.preemptions++;
    g_autoptr(GArray) reserved = decision_places(&world->decision, before);
    const struct plain_place *places = &g_array_index(reserved, struct plain_place, 0);
    if (job->job->settings.gang && job->reserved[RESERVATION_PREEMPTION] < job->step)
        job->step -= job->reserved[RESERVATION_PREEMPTION]; /* it has lost a part of its hold, and makes that up */
    if (!may_preempt(before, job) || reserved->len % job->step != 0 ||
        reserved->len + job->reserved[RESERVATION_PREEMPTION] > job->ready)
        return world_fail(world, "%s preempts before its time, or for other tasks than it needs", name_of(job));
    PLAIN_EACH(place, places, reserved->len)
        if (!place->host->takes_tasks)
            return world_fail(world, "%s preempts on a node that takes no tasks", name_of(job));
    if (plain_defers(before, job, true))
        return world_fail(world, "%s preempts into what an overdue job has reserved under a limit", name_of(job));
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    if (!check_grounds(world, before, job, victims))
        return false;
    if (!preemption_would_succeed(before, job, places, reserved->len))
        return world_fail(world, "%s cannot run even when its victims have gone", name_of(job));
    for (guint index = 0; index < victims->len; index++) {
        struct claim *victim = victims->pdata[index];
        plain_mark(victim, CLAIM_RUNNING);
        if (preemption_would_succeed(before, job, places, reserved->len))
            return world_fail(world, "%s does not need to evict %s.%u", name_of(job), name_of(victim->owner),
                              victim->attempt->task->index);
        plain_mark(victim, CLAIM_STOPPING);
    }
    for (guint index = 0; index < victims->len; index++)
        plain_mark(victims->pdata[index], CLAIM_RUNNING);
    return check_victims_are_cheapest(world, before, job, reserved->len, victims);
}

/* Whether evicting one task of the node would do, or all of those whose ground outlasts every other eviction. */
static bool plainly_could_preempt(struct census *census, const struct plain_job *job, struct plain_node *host)
{
    struct plain_place place = {host};
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    bool suffices = false;
    PLAIN_EACH(claim, host->claims, host->claim_count) {
        if (claim->kind != CLAIM_RUNNING || claim->owner == job || !plain_has_ground(census, job, claim, false))
            continue;
        plain_mark(claim, CLAIM_STOPPING);
        suffices |= preemption_would_succeed(census, job, &place, 1);
        plain_mark(claim, CLAIM_RUNNING);
        if (job->job->settings.tier == TIER_PRODUCTION || claim->owner->leaf == job->leaf)
            g_ptr_array_add(victims, claim);
    }
    for (guint index = 0; index < victims->len; index++)
        plain_mark(victims->pdata[index], CLAIM_STOPPING);
    suffices |= victims->len > 0 && preemption_would_succeed(census, job, &place, 1);
    for (guint index = 0; index < victims->len; index++)
        plain_mark(victims->pdata[index], CLAIM_RUNNING);
    return suffices;
}

bool check_no_preemption_is_missed(struct world *world, struct census *census)
{
    PLAIN_EACH(job, census->jobs, census->job_count) {
        if (!may_preempt(census, job) || job->step > 1 || job->shunning || census->node_count > NODES_TRIED_MAX ||
            plain_defers(census, job, false))
            continue;
        PLAIN_EACH(host, census->nodes, census->node_count)
            if (host->takes_tasks && plainly_could_preempt(census, job, host))
                return world_fail(world, "%s waits although it could preempt on %s", name_of(job), host->node->name);
    }
    return true;
}
