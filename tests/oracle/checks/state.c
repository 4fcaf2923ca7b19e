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
    bool has_run = job->run && job->run->placed_at_ms;
    unsigned possible = plain_verdicts_on_job(world->leader.model, job);
    enum dependency_verdict verdict = job_dependencies(job)->verdict;
    bool is_right = job->is_unfinished ? verdict != DEPENDENCY_FAILED && possible & 1U << verdict
                                       : !has_run || possible & 1U << DEPENDENCY_MET;
    return is_right || world_fail(world, "%s does not follow the jobs that it is after", job_given_name(job));
}

static bool check_turn(struct world *world, const struct job *job)
{
    bool has_earlier = false;
    struct job_walk walk = job_walk_before(world->leader.model, job->id.counter);
    for (const struct job *other; (other = job_walk_next(&walk));)
        has_earlier |= other->is_unfinished && g_str_equal(other->account->user, job->account->user) &&
                       g_str_equal(job_given_name(other), job_given_name(job));
    return job_awaits_turn(job) == has_earlier || world_fail(world, "%s does not keep to its turn", world_name_of(job));
}

static bool check_numbers(struct world *world, const struct job *job)
{
    struct model *model = world->leader.model;
    uint64_t last = job->number + job_count_numbers(job) - 1;
    return (job_find_by_number(model, job->number) == job && job_find_by_number(model, last) == job &&
            job_find_by_number(model, last + 1) != job && job_find_by_number(model, job->number - 1) != job) ||
           world_fail(world, "%s is not found by its numbers", job_given_name(job));
}

/* A task is dropped for a match that failed it, which may have been purged since, and runs only if none did. */
static bool check_match(struct world *world, const struct job *job, uint32_t index)
{
    struct model *model = world->leader.model;
    const struct task *task = task_find(job, index);
    enum dependency_verdict verdict = plain_verdict_on_task(model, job, index);
    bool may_have_failed = verdict == DEPENDENCY_FAILED;
    PLAIN_EACH(edge, job_dependencies(job)->edges, job_dependencies(job)->count)
        may_have_failed |= edge->dependency.each && !job_find(model, edge->dependency.job);
    bool is_right = job_drops_task(job, index) ? may_have_failed : verdict != DEPENDENCY_FAILED;
    if (task || job_skips_task(job, index))
        is_right = !task || !task->attempt || verdict == DEPENDENCY_MET;
    return is_right || world_fail(world, "%s.%u does not follow its match", job_given_name(job), index);
}

bool check_tasks(struct world *world)
{
    struct job_walk walk = job_walk_before(world->leader.model, UINT64_MAX);
    for (const struct job *job; !world->failure && (job = job_walk_next(&walk));) {
        GByteArray *ends = ((struct named_job *)g_hash_table_lookup(world->jobs, world_name_of(job)))->ends;
        while (ends->len < job->settings.count)
            g_byte_array_append(ends, &(guint8){0}, 1);
        for (uint32_t position = 0; position < job->settings.count; position++) {
            check_task(world, job, job_index_at(job, position), &ends->data[position]);
            if (job_dependencies(job))
                check_match(world, job, job_index_at(job, position));
        }
        check_numbers(world, job);
        if (job->settings.singleton && job->is_unfinished)
            check_turn(world, job);
        if (job->settings.gang)
            check_gang(world, job);
        if (job->is_unfinished && job_live(job) == 0 && suspect_count_undecided(job) == job->pending)
            world_fail(world, "%s has only undecided tasks left", job_given_name(job));
        if (job_dependencies(job))
            check_dependencies(world, job);
    }
    return !world->failure;
}
