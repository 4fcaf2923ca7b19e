/* What the scheduler tells users: `why`, dry runs and fair shares. That asking changes no later decision is shown by
 * the second run of a history, which asks nothing. */
#include <math.h>

#include "oracle/checks/checks.h"
#include "service/model/job/index.h"

static const struct world_replica *whose_turn(const struct world *world)
{
    return (world->counts.rounds + world->counts.lines) % 3 == 0 ? &world->follower : &world->leader;
}

static bool check_unchanged(struct world *world, const struct model *model, size_t changes, const char *question)
{
    return changes_count(model) == changes || world_fail(world, "%s has changed a record", question);
}

static uint32_t count_tallied(const struct node_tally *tally)
{
    uint32_t nodes = tally->reserved;
    for (int rule = 0; rule < REFUSAL_COUNT; rule++)
        nodes += tally->refused[rule];
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++)
        nodes += tally->insufficient[kind];
    return nodes + tally->fits;
}

/* Not every start of a wait is stored, so a replica that has loaded the state may take a job for overdue sooner than
 * the leader does. Its answers are then judged by its own state. */
static enum why_reason expected_why(const struct world_replica *replica, const struct census *census,
                                    const struct plain_job *job)
{
    bool agrees = true;
    PLAIN_EACH(holder, census->jobs, census->job_count)
        if (holder->reserved[RESERVATION_WAITING] > 0)
            agrees &=
                job_find_even_purged(replica->model, holder->job->id)->ready_since_ms == holder->job->ready_since_ms;
    if (agrees)
        return plain_why(census, job);
    struct census *own = census_take(replica->model);
    enum why_reason reason = plain_why(own, census_job(own, job_find(replica->model, job->job->id)));
    census_free(own);
    return reason;
}

bool check_some_why(struct world *world, const struct census *census)
{
    if (census->job_count == 0)
        return true;
    const struct world_replica *replica = whose_turn(world);
    const struct plain_job *job = &census->jobs[(world->counts.rounds * 7 + world->counts.lines) % census->job_count];
    struct why why = scheduler_why(replica->scheduler, job_find(replica->model, job->job->id));
    enum why_reason expected = expected_why(replica, census, job);
    bool uses_its_hold = expected == WHY_SCHEDULING && job->reserved[RESERVATION_PREEMPTION] > 0;
    if (why.reason != expected && !(uses_its_hold && why.reason == WHY_PREEMPTING))
        return world_fail(world, "why says '%s' of %s, and the plain scheduler '%s': %s", WHY_REASON_NAMES[why.reason],
                          name_of(job), WHY_REASON_NAMES[expected], why.message);
    if (why.reason && (why.nodes.total != census->node_count || count_tallied(&why.nodes) != why.nodes.total))
        return world_fail(world, "why does not count each node once for %s", name_of(job));
    return check_unchanged(world, replica->model, 0, "why");
}

bool check_fair_shares(struct world *world, const struct census *census)
{
    if (census->job_count == 0)
        return true;
    const struct world_replica *replica = whose_turn(world);
    const struct queue *queue = census->jobs[world->counts.lines % census->job_count].leaf;
    struct resources share = scheduler_fair_share(replica->scheduler, queue_find(replica->model, queue->path));
    BITS_EACH(kind, resources_present(&census->capacity)) {
        double expected = plain_fair_share(census, queue, kind);
        if (fabs((double)share.amount[kind] - expected) > queue->depth)
            return world_fail(world, "the fair share of %s in %s is %" G_GINT64_FORMAT ", and not %.1f", queue->path,
                              census->model->kinds.name[kind], share.amount[kind], expected);
    }
    return true;
}

struct dry_run check_dry_run(struct world *world, const struct job_spec *spec)
{
    struct model *model = world->leader.model;
    size_t changes = changes_count(model);
    struct dry_run run = scheduler_dry_run(world->leader.scheduler, spec, 1);
    check_unchanged(world, model, changes, "a dry run");
    return run;
}

bool check_forecast(struct world *world, struct job *job, struct dry_run *forecast)
{
    struct census *census = census_take(world->leader.model);
    const struct plain_job *plain = census_job(census, job);
    guint placements = forecast->placements->len;
    bool may_preempt = job->account->queue->inherited.preempt_after_ms != NEVER;
    if (plain ? placements > plain->ready || placements % plain->step != 0 : placements > 0)
        world_fail(world, "a dry run places %u tasks of %s", placements, job_given_name(job));
    else if (plain && (plain_why(census, plain) == WHY_SCHEDULING ? placements == 0 : placements > 0 && !may_preempt))
        world_fail(world, "a dry run is wrong about whether %s can start", name_of(plain));
    dry_run_release(forecast);
    census_free(census);
    return !world->failure;
}
