#include "service/scheduler/explain/dry_run.h"

#include "base/text.h"
#include "service/model/job/singleton.h"
#include "service/model/lifecycle/jobs.h"
#include "service/scheduler/explain/why.h"
#include "service/scheduler/placement/node_search.h"
#include "service/scheduler/preemption/preempt.h"
#include "service/scheduler/reservation/room_left.h"

/* A plan cannot outlast a change to the model, so a dry run cannot be taken up again. It stops after about 150 ms of
 * work instead. */
enum { DRY_RUN_WORK_MAX = 15000000 };

struct rehearsal {
    struct plan plan;
    uint64_t work_ends;
    GHashTable *caches; /* by request */
};

static bool is_spent(const struct rehearsal *rehearsal)
{
    return rehearsal->plan.cluster->work >= rehearsal->work_ends;
}

/* Jobs of one user with one request share a cache, so that each scores only the node that the last has changed. */
static struct candidate_cache *cache_for(struct rehearsal *rehearsal, const struct job *job)
{
    struct candidate_cache *cache = g_hash_table_lookup(rehearsal->caches, job->request);
    if (cache && !cache->spread && g_str_equal(cache->user, job->account->user))
        return cache;
    candidates_release(rehearsal->plan.cluster->model, cache);
    cache = candidates_create_private(rehearsal->plan.cluster, job);
    g_hash_table_insert(rehearsal->caches, job->request, cache);
    return cache;
}

static void release_cache(gpointer request G_GNUC_UNUSED, gpointer cache, gpointer model)
{
    candidates_release(model, cache);
}

static bool plan_next(struct plan *plan, struct job *job, struct candidate_cache *cache, enum reservation_access access)
{
    struct reservation_view view = reservation_view_of(plan->cluster, job, access);
    if (room_left_check_limits(plan->cluster, &view).type || !node_search_step(plan, &view, job, cache))
        return false;
    plan_start_job(plan, job);
    return true;
}

/* Fair shares follow demand, which has to include the job. */
static void add_demand(struct cluster *cluster, const struct job *job, int64_t tasks)
{
    for (struct queue *queue = job->account->queue; queue; queue = queue->parent)
        BITS_EACH(kind, job->request->asked)
            queue->waiting[kind] += (wide_amount)job->request->resources.amount[kind] * tasks;
    cluster->shares_stale = true;
}

static uint32_t plan_preemption(struct rehearsal *rehearsal, struct job *job, struct spread *spread, uint32_t wanted)
{
    uint32_t served = 0, more = 1;
    for (; served < wanted && more > 0 && !is_spent(rehearsal); served += more) {
        more = preempt_plan(&rehearsal->plan, job, spread, wanted - served, SIZE_MAX);
        if (more > 0)
            plan_start_job(&rehearsal->plan, job);
    }
    return served;
}

static uint32_t plan_job(struct rehearsal *rehearsal, struct job *job, struct candidate_cache *cache, uint32_t most)
{
    struct plan *plan = &rehearsal->plan;
    uint32_t planned = 0, wanted = job->settings.gang ? job->ready : MIN(job->ready, most);
    while (planned < wanted && !is_spent(rehearsal) &&
           (plan_next(plan, job, cache, ACCESS_PLAIN) || plan_next(plan, job, cache, ACCESS_BACKFILL)))
        planned += job_step(job);
    if (planned == wanted || job->account->queue->inherited.preempt_after_ms == NEVER)
        return planned;

    add_demand(plan->cluster, job, job->ready - planned);
    uint32_t served = plan_preemption(rehearsal, job, cache->spread, wanted - planned);
    add_demand(plan->cluster, job, -(int64_t)(job->ready - planned));
    return planned + served;
}

static void report_eviction(struct dry_run *run, const struct plan_step *step)
{
    const struct job *job = step->victim->task->job;
    if (!job->settings.gang) {
        g_array_append_vals(run->evictions, &(struct dry_eviction){step->victim, step->ground}, 1);
        return;
    }
    LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
        g_array_append_vals(run->evictions, &(struct dry_eviction){member, step->ground}, 1);
}

static void report(struct dry_run *run, const struct plan *plan, guint first, size_t number, const struct job *job)
{
    uint32_t index = 0;
    for (guint at = first; at < plan->steps->len; at++) {
        const struct plan_step *step = plan_step(plan, at);
        if (step->kind == STEP_PLACE || step->kind == STEP_CLAIM) {
            index = job_next_fresh(job, index);
            g_array_append_vals(run->placements, &(struct dry_placement){number, index++, step->node, step->gpus}, 1);
        } else if (step->kind == STEP_EVICT && step->victim) {
            report_eviction(run, step);
        }
    }
}

/* A submission adds to the request histogram before any of it is placed, so its nodes are scored with it. */
static struct scorer *foresee_scorer(struct cluster *cluster, const GPtrArray *jobs)
{
    struct request_histogram histogram = *cluster->model->histogram;
    for (guint at = 0; at < jobs->len; at++) {
        const struct job *job = jobs->pdata[at];
        request_histogram_count_in_copy(&histogram, job->request, job->settings.count);
    }
    return scorer_foresee(cluster->scorer, cluster->model, &histogram, &cluster->nodes);
}

/* The model has none of them, so it cannot tell that a singleton follows a namesake among them. */
static GPtrArray *create_jobs(struct model *model, const struct job_spec *specs, size_t count)
{
    GPtrArray *jobs = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (const struct job_spec *spec = specs; spec < specs + count; spec++) {
        struct job *job = job_create(model, spec);
        if (!g_hash_table_add(names, g_strconcat(spec->user, ":", spec->details.name, NULL)) &&
            spec->settings.singleton)
            singleton_hold_back(job);
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

struct dry_run dry_run_jobs(struct cluster *cluster, const struct job_spec *specs, size_t count)
{
    struct model *model = cluster->model;
    struct dry_run run = {.placements = g_array_new(FALSE, FALSE, sizeof(struct dry_placement)),
                          .evictions = g_array_new(FALSE, FALSE, sizeof(struct dry_eviction)),
                          .why.estimated_start_ms = NEVER};

    g_autoptr(GPtrArray) jobs = create_jobs(model, specs, count);
    struct scorer *usual = cluster->scorer, *foreseen = foresee_scorer(cluster, jobs);
    cluster->scorer = foreseen ? foreseen : usual;
    struct rehearsal rehearsal = {plan_begin(cluster), cluster->work + DRY_RUN_WORK_MAX, g_hash_table_new(NULL, NULL)};
    for (size_t at = 0; at < count && !run.truncated; at++) {
        struct job *job = jobs->pdata[at];
        struct candidate_cache *cache = cache_for(&rehearsal, job);
        guint first = rehearsal.plan.steps->len;
        uint32_t planned = plan_job(&rehearsal, job, cache, DRY_RUN_PLACEMENTS_MAX - run.placements->len);
        report(&run, &rehearsal.plan, first, at, job);
        bool must_stop = run.placements->len >= DRY_RUN_PLACEMENTS_MAX || is_spent(&rehearsal);
        run.truncated = must_stop && (planned < job->ready || at + 1 < count);
        if (!run.why.reason && !run.truncated && planned < job->pending)
            run.why = why_explain(cluster, job, cache, planned);
    }
    g_hash_table_foreach(rehearsal.caches, release_cache, model);
    g_hash_table_unref(rehearsal.caches);
    plan_end(&rehearsal.plan);
    cluster->scorer = usual;
    scorer_destroy(foreseen, model);
    for (guint at = 0; at < jobs->len; at++)
        job_free(model, jobs->pdata[at]);
    return run;
}
