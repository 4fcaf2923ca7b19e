#include "oracle/checks/checks.h"
#include "service/model/job/index.h"
#include "service/model/task/suspect.h"

/* A load and a comparison of all records cost more than all the other checks together. */
enum { LINES_PER_LOAD = 16 };

static bool check_follower(struct world *world)
{
    struct census *census = census_take(world->follower.model);
    bool holds = check_same_memory(world, world->follower.model, "the follower") && check_totals(world, census);
    census_free(census);
    return holds;
}

static bool check_load(struct world *world)
{
    struct world_replica loaded = world_load(world);
    struct census *census = census_take(loaded.model);
    bool holds = check_same_memory(world, loaded.model, "a fresh load") && check_totals(world, census) &&
                 check_same_records(world, loaded.model, "a fresh load") &&
                 check_same_records(world, world->follower.model, "the follower") && check_shared_texts(world);
    census_free(census);
    world_replica_release(&loaded);
    return holds;
}

bool check_at_rest(struct world *world, struct census *census)
{
    struct plain_choice next = plain_next(census);
    if (next.job)
        return world_fail(world, "%s waits although it can be %s", name_of(next.job),
                          next.stance == STANCE_PLAIN ? "placed" : "backfilled");
    return world_is_pausing(world) ||
           (check_reservations_at_rest(world, census) && check_no_preemption_is_missed(world, census));
}

bool check_state(struct world *world)
{
    struct census *census = census_take(world->leader.model);
    bool rests = scheduler_next_due_ms(world->leader.scheduler) > census->now_ms;
    bool holds = check_tasks(world) && check_totals(world, census) && check_follower(world) &&
                 (world->counts.lines % LINES_PER_LOAD != 0 || check_load(world)) && check_fair_shares(world, census) &&
                 (!rests || check_at_rest(world, census)) && check_some_why(world, census);
    census_free(census);
    return holds;
}

bool check_nothing_is_blocked(struct world *world)
{
    struct census *census = census_take(world->leader.model);
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (plain_can_place(census, job, STANCE_UNRESERVED))
            world_fail(world, "only reservations keep %s waiting, and nothing is left to end", name_of(job));
    census_free(census);
    return !world->failure;
}

static bool check_task(struct world *world, const struct job *job, uint32_t index, guint8 *end)
{
    const struct task *task = task_find(job, index);
    const struct attempt *newest = task ? task->attempt : NULL;
    enum task_state state = task_state(job, index);
    if (*end && state != *end)
        return world_fail(world, "%s.%u had ended as %s, and is now %s", job_given_name(job), index,
                          TASK_STATE_NAMES[*end], TASK_STATE_NAMES[state]);
    *end = state >= TASK_SUCCEEDED ? state : 0;
    for (const struct attempt *attempt = newest; attempt; attempt = attempt->previous) {
        bool is_live = attempt->outcome.reason == REASON_NONE;
        if (is_live != (attempt->node != NULL) || (is_live && attempt != newest) ||
            attempt_find(world->leader.model, attempt->id) != (is_live ? attempt : NULL))
            return world_fail(world, "attempt %u of %s.%u is both live and ended", attempt->number, job_given_name(job),
                              index);
    }
    return true;
}

static bool check_gang(struct world *world, const struct job *job)
{
    uint32_t running = 0, pending = 0, finished = 0;
    for (uint32_t index = 0; index < job->settings.count; index++) {
        enum task_state state = task_state(job, index);
        running += state == TASK_ASSIGNED || state == TASK_RUNNING;
        pending += state == TASK_PENDING;
        const struct task *task = task_find(job, index);
        finished += state == TASK_PENDING && task && task->attempt && task->attempt->outcome.exit_code == 0;
    }
    uint32_t succeeded = job_counts(job).succeeded;
    if (succeeded > 0 && succeeded < job->settings.count)
        return world_fail(world, "the gang %s has succeeded in part", job_given_name(job));
    if (pending > finished && running > 0)
        return world_fail(world, "the gang %s runs in part", job_given_name(job));
    if (pending > 0 && pending < job->settings.count && job_live(job) == 0)
        return world_fail(world, "the gang %s waits in part", job_given_name(job));
    return true;
}

/* A job that awaits others has not started, and has one left to wait for; one that was let go has none. */
static bool check_dependencies(struct world *world, const struct job *job)
{
    const struct dependencies *all = job_dependencies(job);
    bool open = false, failed = false;
    PLAIN_EACH(edge, all->edges, all->count) {
        const struct job *awaited = job_find(world->leader.model, edge->dependency.job);
        enum job_state needed = edge->dependency.on == ON_SUCCESS ? JOB_SUCCEEDED : JOB_FAILED;
        open |= awaited && awaited->is_unfinished;
        failed |= awaited && !awaited->is_unfinished && edge->dependency.on != ON_END && job_state(awaited) != needed;
    }
    if (job->is_unfinished ? failed || open != job_awaits(job) : (open || failed) && job->run && job->run->placed_at_ms)
        return world_fail(world, "%s does not follow the ends of the jobs that it is after", job_given_name(job));
    return true;
}

bool check_tasks(struct world *world)
{
    struct job_walk walk = job_walk_before(world->leader.model, UINT64_MAX);
    for (const struct job *job; !world->failure && (job = job_walk_next(&walk));) {
        GByteArray *ends = ((struct named_job *)g_hash_table_lookup(world->jobs, job_given_name(job)))->ends;
        while (ends->len < job->settings.count)
            g_byte_array_append(ends, &(guint8){0}, 1);
        for (uint32_t index = 0; index < job->settings.count; index++)
            check_task(world, job, index, &ends->data[index]);
        if (job->settings.gang)
            check_gang(world, job);
        if (job->is_unfinished && job_live(job) == 0 && suspect_count_undecided(job) == job->pending)
            world_fail(world, "%s has only undecided tasks left", job_given_name(job));
        if (job_dependencies(job))
            check_dependencies(world, job);
    }
    return !world->failure;
}
