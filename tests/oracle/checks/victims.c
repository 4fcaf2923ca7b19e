/* Whether a preemption's victims are the cheapest: of the lowest top priority, then the fewest, then those that lose
 * the least work. Every set of victims on every node is tried against them.
 *
 * "Fewest" is found greedily, and an eviction can take away the ground for the next. So a cheaper set counts only where
 * neither is an excuse: it is one victim or none, or the node's candidates are all alike, or it has a lower top
 * priority and no ground there depends on another. */
#include "oracle/checks/checks.h"

enum { NODES_TRIED_MAX = 50, CANDIDATES_MAX = 10 };

struct cost {
    int64_t top_priority, tasks;
    double work;
};

struct contest {
    struct census *census;
    const struct plain_job *job;
    size_t tasks;
    struct cost chosen;
    bool is_within_limits; /* before any eviction */
};

static struct cost cost_of(const struct census *census, const GPtrArray *victims)
{
    struct cost cost = {INT64_MIN};
    for (guint index = 0; index < victims->len; index++) {
        const struct claim *victim = victims->pdata[index];
        const struct job *job = victim->owner->job;
        int64_t tasks = job->settings.gang ? victim->owner->live : 1;
        cost.top_priority = MAX(cost.top_priority, job->settings.priority);
        cost.tasks += tasks;
        cost.work += (double)((census->now_ms - victim->attempt->assigned_at_ms) * tasks *
                              victim->request->resources.amount[RESOURCE_CPU]);
    }
    return cost;
}

static bool is_cheaper(struct cost one, struct cost other)
{
    if (one.top_priority != other.top_priority)
        return one.top_priority < other.top_priority;
    return one.tasks != other.tasks ? one.tasks < other.tasks : one.work < other.work;
}

/* Whether there is a ground against each in turn, and the job's tasks then fit on the node. */
static bool would_do(const struct contest *contest, struct plain_node *host, const GPtrArray *victims)
{
    guint marked = 0;
    while (marked < victims->len && plain_has_ground(contest->census, contest->job, victims->pdata[marked], false))
        plain_mark(victims->pdata[marked++], CLAIM_STOPPING);
    g_autofree struct plain_place *places = g_new(struct plain_place, contest->tasks);
    PLAIN_EACH(place, places, contest->tasks)
        *place = (struct plain_place){host};
    bool does =
        marked == victims->len && preemption_would_succeed(contest->census, contest->job, places, contest->tasks);
    while (marked > 0)
        plain_mark(victims->pdata[--marked], CLAIM_RUNNING);
    return does;
}

/* Each gang once. */
static GPtrArray *list_candidates(const struct contest *contest, const struct plain_node *host)
{
    GPtrArray *candidates = g_ptr_array_new();
    PLAIN_EACH(claim, host->claims, host->claim_count) {
        bool is_new = claim->kind == CLAIM_RUNNING && plain_has_ground(contest->census, contest->job, claim, true);
        for (guint index = 0; claim->owner->job->settings.gang && index < candidates->len; index++)
            is_new &= ((const struct claim *)candidates->pdata[index])->owner != claim->owner;
        if (is_new)
            g_ptr_array_add(candidates, claim);
    }
    return candidates;
}

static bool grounds_are_independent(const struct plain_job *job, const GPtrArray *candidates)
{
    for (guint index = 0; job->job->settings.tier != TIER_PRODUCTION && index < candidates->len; index++)
        if (((const struct claim *)candidates->pdata[index])->owner->leaf != job->leaf)
            return false;
    return true;
}

/* Tasks that share GPUs differ in which device they free. */
static bool are_alike(const GPtrArray *candidates)
{
    for (guint index = 0; index < candidates->len; index++) {
        const struct claim *first = candidates->pdata[0], *claim = candidates->pdata[index];
        if (claim->request != first->request || claim->owner->job->settings.gang ||
            claim->request->resources.amount[RESOURCE_GPU] % GPU_WHOLE != 0)
            return false;
    }
    return true;
}

static bool any_job_holds_a_waiting_reservation(const struct census *census)
{
    PLAIN_EACH(job, census->jobs, census->job_count)
        if (job->reserved[RESERVATION_WAITING] > 0)
            return true;
    return false;
}

static bool surely_has_a_ground(const struct contest *contest, const GPtrArray *candidates)
{
    for (guint index = 0; index < candidates->len; index++)
        if (plain_has_ground(contest->census, contest->job, candidates->pdata[index], false))
            return true;
    return false;
}

static bool has_cheaper_victims(const struct contest *contest, struct plain_node *host)
{
    g_autoptr(GPtrArray) candidates = list_candidates(contest, host);
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    bool independent = grounds_are_independent(contest->job, candidates);
    bool greed_is_exact = contest->is_within_limits && are_alike(candidates);
    /* Room that needs no victim may be a holder's. */
    if (would_do(contest, host, victims))
        return contest->chosen.tasks > 0 &&
               (surely_has_a_ground(contest, candidates) || !any_job_holds_a_waiting_reservation(contest->census));
    for (unsigned set = 1; set < 1U << MIN(candidates->len, CANDIDATES_MAX); set++) {
        g_ptr_array_set_size(victims, 0);
        BITS_EACH(index, set)
            g_ptr_array_add(victims, candidates->pdata[index]);
        struct cost cost = cost_of(contest->census, victims);
        bool counts =
            cost.tasks == 1 || greed_is_exact || (independent && cost.top_priority < contest->chosen.top_priority);
        if (counts && is_cheaper(cost, contest->chosen) && would_do(contest, host, victims))
            return true;
    }
    return false;
}

bool check_victims_are_cheapest(struct world *world, struct census *before, const struct plain_job *job, size_t tasks,
                                const GPtrArray *victims)
{
    /* Several tasks are served one after another, and with `same` or `near` the next one looks out for the rest. */
    bool is_one_choice = job->job->settings.gang || (tasks == 1 && !job->job->request->has_topology);
    if (!is_one_choice || job->shunning || before->node_count > NODES_TRIED_MAX)
        return true;
    struct contest contest = {before, job, tasks, cost_of(before, victims),
                              !plain_limit_reached(before, job, STANCE_PREEMPTING)};
    PLAIN_EACH(host, before->nodes, before->node_count)
        if (host->takes_tasks && has_cheaper_victims(&contest, host))
            return world_fail(world, "%s has cheaper victims on %s", name_of(job), host->node->name);
    return true;
}
