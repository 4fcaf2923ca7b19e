/* Who goes next. */
#include <stdlib.h>
#include <string.h>

#include "oracle/plain/rules.h"

/* Compared field by field, lowest first. */
struct rank {
    double fields[RESOURCE_KINDS_MAX + 6];
    size_t count;
};

struct walk {
    const struct census *census;
    const bool *placeable; /* by the job's place in the census */
};

static void rank_by(struct rank *rank, double field)
{
    rank->fields[rank->count++] = field;
}

/* Makes `rank` the best if it is the first, or better. */
static bool improves(struct rank *best, const struct rank *rank)
{
    size_t field = 0;
    while (field < best->count && rank->fields[field] == best->fields[field])
        field++;
    if (best->count > 0 && (field == best->count || rank->fields[field] > best->fields[field]))
        return false;
    *best = *rank;
    return true;
}

static int descending(const void *one, const void *other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first < second) - (first > second);
}

static resource_set kinds_of_policy(const struct queue *queue)
{
    return queue->settings.policy == POLICY_FAIR ? RESOURCE_BIT(RESOURCE_MEMORY) : RESOURCES_ALL;
}

/* `past` may be NULL. */
static void rank_by_share(struct rank *rank, const struct census *census, const struct queue *parent,
                          struct resources used, const struct past_use *past, resource_set kinds, double weight)
{
    rank_by(rank, weight == 0);
    double *first = &rank->fields[rank->count++], *shares = first + 1;
    for (unsigned kind = 0; kind < RESOURCE_KINDS_MAX; kind++) {
        double total = (double)census->capacity.amount[kind];
        bool counts = total > 0 && (kinds & RESOURCE_BIT(kind));
        double amount =
            (double)used.amount[kind] + (past && parent->inherited.history_ms > 0 ? 32 * past->amount[kind] : 0);
        rank_by(rank, counts ? amount / (total * (weight == 0 ? 1 : weight)) : 0);
    }
    *first = parent->settings.policy == POLICY_FAIR ? shares[RESOURCE_MEMORY] : 0;
    qsort(shares, RESOURCE_KINDS_MAX, sizeof *shares, descending);
}

static void rank_by_oldest_waiting_job(struct rank *rank, const struct census *census, struct scope scope)
{
    const struct plain_job *job = census->jobs;
    while (job->ready == 0 || !scope_holds(scope, job))
        job++;
    rank_by(rank, (double)job->job->id.counter);
}

static struct rank rank_in_leaf(const struct census *census, const struct plain_job *job)
{
    const struct queue_settings *settings = &job->leaf->settings;
    bool shares = settings->policy != POLICY_FIFO;
    struct rank rank = {0};
    if (shares && settings->share_between == SHARE_BETWEEN_USERS) {
        struct scope user = {job->leaf, job->job->account->user};
        rank_by_share(&rank, census, job->leaf, scope_total(census, user, CLAIMS_LIVE), &job->job->account->past,
                      RESOURCES_ALL, plain_user_weight(job));
        rank_by_oldest_waiting_job(&rank, census, user);
    }
    rank_by(&rank, -job->job->settings.priority);
    if (shares && settings->share_between == SHARE_BETWEEN_JOBS) {
        struct resources used = {0};
        resources_add(&used, &job->job->request->resources, job->live);
        rank_by_share(&rank, census, job->leaf, used, NULL, RESOURCES_ALL, plain_user_weight(job));
    }
    rank_by(&rank, (double)job->job->id.counter);
    return rank;
}

static const struct plain_job *next_in_leaf(const struct walk *walk, const struct queue *leaf,
                                            const struct queue *covering)
{
    const struct plain_job *next = NULL;
    struct rank best = {0};
    PLAIN_EACH(job, walk->census->jobs, walk->census->job_count) {
        if (job->leaf != leaf || !walk->placeable[job - walk->census->jobs] ||
            (covering && !plain_would_be_covered(walk->census, job, covering, CLAIMS_LIVE)))
            continue;
        struct rank rank = rank_in_leaf(walk->census, job);
        next = improves(&best, &rank) ? job : next;
    }
    return next;
}

static struct rank rank_child(const struct census *census, const struct queue *child, const struct plain_job *next,
                              bool is_covered)
{
    struct rank rank = {0};
    struct resources used = plain_used(census, child);
    rank_by(&rank, !is_covered);
    if (is_covered) {
        struct bound min = plain_min(census, child);
        double ratio = 0;
        BITS_EACH(kind, kinds_of_policy(child->parent) & resources_present(&min.amounts))
            ratio = MAX(ratio, (double)used.amount[kind] / (double)min.amounts.amount[kind]);
        rank_by(&rank, ratio);
    } else {
        resource_set kinds = child == next->leaf ? RESOURCES_ALL : next->job->request->asked;
        rank_by_share(&rank, census, child->parent, used, &child->past, kinds, child->settings.weight);
    }
    rank_by_oldest_waiting_job(&rank, census, (struct scope){child});
    return rank;
}

/* With `covering`, only among the tasks that it or a queue below it covers. */
static const struct plain_job *next_in(const struct walk *walk, const struct queue *queue, const struct queue *covering)
{
    if (list_is_empty(&queue->children))
        return next_in_leaf(walk, queue, covering);
    const struct plain_job *next = NULL;
    struct rank best = {0};
    LIST_EACH(struct queue, child, &queue->children, sibling) {
        const struct plain_job *covered = next_in(walk, child, child);
        const struct plain_job *job = covered ? covered : next_in(walk, child, covering);
        if (!job)
            continue;
        struct rank rank = rank_child(walk->census, child, job, covered != NULL);
        next = improves(&best, &rank) ? job : next;
    }
    return next;
}

bool plain_goes_before(const struct census *census, const struct plain_job *one, const struct plain_job *other)
{
    g_autofree bool *placeable = g_new0(bool, census->job_count);
    placeable[one - census->jobs] = placeable[other - census->jobs] = true;
    return next_in(&(struct walk){census, placeable}, census->model->root, NULL) == one;
}

bool plain_may_be_light(const struct census *census, const struct plain_job *job)
{
    const struct queue_settings *settings = &job->leaf->settings;
    if (settings->policy == POLICY_FIFO || settings->share_between != SHARE_BETWEEN_USERS ||
        job->leaf->inherited.history_ms == 0)
        return false;
    struct rank own = rank_in_leaf(census, job);
    PLAIN_EACH(other, census->jobs, census->job_count) {
        if (other->leaf != job->leaf || other->ready == 0 || other->job->account == job->job->account)
            continue;
        struct rank theirs = rank_in_leaf(census, other);
        if (improves(&theirs, &own))
            return true;
    }
    return false;
}

bool plain_can_place(const struct census *census, const struct plain_job *job, enum stance stance)
{
    return job->ready > 0 && !plain_limit_reached(census, job, stance) && plain_has_room(census, job, stance);
}

static bool another_user_is_due(const struct census *census, const struct plain_job *job, const bool *has_room)
{
    PLAIN_EACH(other, census->jobs, census->job_count)
        if (has_room[other - census->jobs] && other->leaf == job->leaf &&
            strcmp(other->job->account->user, job->job->account->user) != 0 &&
            plain_is_within_soft_limit(census, other))
            return true;
    return false;
}

static const struct plain_job *next_placed_plainly(const struct census *census)
{
    g_autofree bool *has_room = g_new(bool, census->job_count + 1);
    g_autofree bool *placeable = g_new(bool, census->job_count + 1);
    for (size_t index = 0; index < census->job_count; index++)
        has_room[index] = plain_can_place(census, &census->jobs[index], STANCE_PLAIN);
    for (size_t index = 0; index < census->job_count; index++) {
        const struct plain_job *job = &census->jobs[index];
        placeable[index] =
            has_room[index] && (plain_is_within_soft_limit(census, job) || !another_user_is_due(census, job, has_room));
    }
    return next_in(&(struct walk){census, placeable}, census->model->root, NULL);
}

static const struct plain_job *next_backfilled(const struct census *census)
{
    const struct plain_job *next = NULL;
    struct rank best = {0};
    PLAIN_EACH(job, census->jobs, census->job_count) {
        const struct job_settings *settings = &job->job->settings;
        const struct queue_settings *leaf = &job->leaf->settings;
        bool jobs_share = leaf->policy != POLICY_FIFO && leaf->share_between == SHARE_BETWEEN_JOBS;
        struct rank rank = {{(double)MIN(job->run_ms, settings->time_limit_ms), -settings->priority,
                             jobs_share ? job->live : 0, (double)job->job->id.counter},
                            4};
        if (plain_can_place(census, job, STANCE_BACKFILL) && improves(&best, &rank))
            next = job;
    }
    return next;
}

struct plain_choice plain_next(const struct census *census)
{
    const struct plain_job *job = next_placed_plainly(census);
    if (job)
        return (struct plain_choice){job, STANCE_PLAIN};
    return (struct plain_choice){next_backfilled(census), STANCE_BACKFILL};
}
