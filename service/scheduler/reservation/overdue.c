#include "service/scheduler/reservation/overdue.h"

#include "service/model/job/index.h"
#include "service/model/task/prediction.h"
#include "service/scheduler/reservation/choice.h"

enum { JOBS_A_VISIT = 4096, HOUR_MS = 3600 * 1000, DRAWN_AT_ONCE_MS = 96 * HOUR_MS };
/* What a job is charged for if nothing tells its run time, and at most, as a limit may be far too long. */
enum { UNKNOWN_RUN_MS = HOUR_MS, CHARGED_MOST_MS = 24 * HOUR_MS };
static const double OVERDUE_PART = 0.25;

struct overdue_job {
    struct id id;
    int64_t overdue_at_ms;
};

struct overdue_search {
    struct overdue *overdue;
    int64_t next_overdue_ms;
};

void overdue_init(struct overdue *overdue)
{
    *overdue = (struct overdue){.found = g_array_new(FALSE, FALSE, sizeof(struct overdue_job))};
}

void overdue_release(struct overdue *overdue)
{
    slices_end_sweep(&overdue->sweep);
    g_array_unref(overdue->found);
}

static struct overdue_job describe(const struct job *job)
{
    return (struct overdue_job){job->id, holder_overdue_at_ms(job)};
}

static bool has_gone_longer(const struct overdue_job *one, const struct overdue_job *other)
{
    if (one->overdue_at_ms != other->overdue_at_ms)
        return one->overdue_at_ms < other->overdue_at_ms;
    return one->id.counter < other->id.counter;
}

static gint longest_last(gconstpointer one, gconstpointer other)
{
    return has_gone_longer(one, other) - has_gone_longer(other, one);
}

static bool has_come(struct overdue_search *search, const struct model *model, int64_t at_ms)
{
    if (at_ms > model->now_ms)
        search->next_overdue_ms = MIN(search->next_overdue_ms, at_ms);
    return at_ms <= model->now_ms;
}

/* No job has waited since before the leaf's oldest was submitted, which spares most leaves the search. */
static bool may_have_one(struct order *order, const struct queue *leaf, void *search)
{
    const struct model *model = order->cluster->model;
    if (!choice_is_open_to(order->cluster, leaf) || !has_come(search, model, leaf->order_group->overdue_paid_until_ms))
        return false;
    struct job_walk walk = job_walk_before(order->cluster->model, leaf->order_group->entry.key.oldest + 1);
    const struct job *oldest = job_walk_next(&walk);
    order->cluster->work += 30;
    return !oldest || has_come(search, model, oldest->submitted_at_ms + HOLDER_OVERDUE_AFTER_MS);
}

/* How much of what its leaf now uses the job's next task or gang needs, up to all. */
static double part_of_leaf(const struct job *job)
{
    double part = 0;
    BITS_EACH(kind, job->request->asked) {
        double needed = (double)(job->request->resources.amount[kind] * job_step(job));
        double used = (double)job->account->queue->all.of[HOLDING_USED].amount[kind];
        part = MAX(part, needed / MAX(used, needed));
    }
    return part;
}

static bool has_turn(const struct job *job)
{
    const struct queue *leaf = job->account->queue;
    return (!leaf->order_group->overdue_went_last && !choice_holder_in(leaf)) || part_of_leaf(job) >= OVERDUE_PART;
}

static void charge(const struct model *model, const struct job *job)
{
    struct order_group *leaf = job->account->queue->order_group;
    int64_t run_ms = prediction_relied_on_ms(job);
    run_ms = MIN(run_ms, job->settings.time_limit_ms);
    double used_ms = part_of_leaf(job) * (double)(run_ms == NEVER ? UNKNOWN_RUN_MS : MIN(run_ms, CHARGED_MOST_MS));
    leaf->overdue_paid_until_ms =
        MAX(leaf->overdue_paid_until_ms, model->now_ms - DRAWN_AT_ONCE_MS) + (int64_t)(used_ms / OVERDUE_PART);
    leaf->overdue_went_last = true;
}

static struct job *longest_unplaced(const struct job_class *job_class, uint32_t first, uint32_t end)
{
    struct job *found = NULL;
    struct overdue_job longest = {.overdue_at_ms = NEVER};
    for (uint32_t at = first; at < end; at++) {
        struct job *job = CONTAINER_OF(job_class->jobs.links[at], struct job, scheduling.in_class);
        struct overdue_job this = describe(job);
        if (has_gone_longer(&this, &longest)) {
            found = job;
            longest = this;
        }
    }
    return found;
}

static bool could_ever_reserve(struct cluster *cluster, const struct job *job)
{
    struct limits limits;
    return job->scheduling.job_class && choice_is_eligible(cluster, job->scheduling.job_class) &&
           !choice_filled_limit(cluster, job, &limits) && choice_exists(cluster, job, false);
}

/* The sweep goes leaf by leaf, so a leaf's is the last that was found. */
static struct overdue_job *found_in(const struct overdue *overdue, struct model *model, const struct queue *leaf)
{
    if (overdue->found->len == 0)
        return NULL;
    struct overdue_job *last = &g_array_index(overdue->found, struct overdue_job, overdue->found->len - 1);
    const struct job *job = job_find(model, last->id);
    return job && job->account->queue == leaf ? last : NULL;
}

static void consider(struct overdue_search *search, struct cluster *cluster, const struct job *job)
{
    struct overdue_job this = describe(job);
    if (!has_come(search, cluster->model, this.overdue_at_ms))
        return;
    struct overdue_job *rival = found_in(search->overdue, cluster->model, job->account->queue);
    cluster->work += 10;
    if ((rival && !has_gone_longer(&this, rival)) || !could_ever_reserve(cluster, job))
        return;
    if (rival)
        *rival = this;
    else
        g_array_append_val(search->overdue->found, this);
}

static enum sweep_move visit(struct order *order, struct job_class *job_class, void *context)
{
    struct overdue_search *search = context;
    uint32_t count = job_class->key.may_reserve && has_turn(job_class_first(job_class)) ? job_class->jobs.count : 0;
    uint32_t first = search->overdue->next_job < count ? search->overdue->next_job : 0;
    uint32_t end = MIN(count, first + JOBS_A_VISIT);
    const struct job *job = longest_unplaced(job_class, first, end);
    order->cluster->work += 4 * (uint64_t)(end - first);
    if (job)
        consider(search, order->cluster, job);
    search->overdue->next_job = end < count ? end : 0;
    return end < count ? SWEEP_SAME_CLASS : SWEEP_NEXT_CLASS;
}

bool overdue_find(struct overdue *overdue, struct order *order, int64_t *next_overdue_ms)
{
    static const struct sweep_visitor visitor = {may_have_one, visit};
    struct overdue_search search = {overdue, *next_overdue_ms};
    bool has_ended = slices_sweep(order, &overdue->sweep, &visitor, &search);
    *next_overdue_ms = search.next_overdue_ms;
    if (has_ended)
        g_array_sort(overdue->found, longest_last);
    return !has_ended;
}

enum overdue_result overdue_reserve_next(struct overdue *overdue, struct cluster *cluster)
{
    if (overdue->found->len == 0)
        return OVERDUE_NONE;
    struct overdue_job next = g_array_index(overdue->found, struct overdue_job, overdue->found->len - 1);
    g_array_set_size(overdue->found, overdue->found->len - 1);
    struct job *job = job_find(cluster->model, next.id);
    if (!job || holder_overdue_at_ms(job) != next.overdue_at_ms || !could_ever_reserve(cluster, job))
        return OVERDUE_MORE;
    if (!choice_reserve(cluster, job)) {
        g_array_set_size(overdue->found, 0);
        return OVERDUE_KEPT_OUT;
    }
    charge(cluster->model, job);
    return OVERDUE_MORE;
}
