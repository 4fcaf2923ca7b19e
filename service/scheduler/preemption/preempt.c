#include "service/scheduler/preemption/preempt.h"

#include <assert.h>

#include "base/log.h"
#include "service/model/record/record.h"
#include "service/model/task/attempt.h"
#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/order/fair_share.h"
#include "service/scheduler/preemption/domain_choice.h"
#include "service/scheduler/reservation/holder.h"

enum {
    AWAITED_UNDER_LIMITS_MAX = 256,
    /* A refusal that took less is as quick to repeat as to look up. */
    WORK_WORTH_REMEMBERING = 200,
};

uint32_t preempt_plan(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted, size_t most_steps)
{
    assert(wanted > 0);
    fair_share_refresh(plan->cluster);
    struct eviction eviction = {plan, job, spread, wanted, most_steps};
    uint32_t served = 0;
    if (eviction_begin(&eviction))
        served = job->request->has_topology ? domain_choice_plan(&eviction) : eviction_plan(&eviction);
    eviction_end(&eviction);
    return served;
}

static uint32_t unserved(const struct job *job)
{
    return job->ready - MIN(job->ready, reservation_tasks(job, RESERVATION_PREEMPTION));
}

static struct spread *spread_with_reservations(struct cluster *cluster, const struct job *job)
{
    struct spread *spread = topology_spread(cluster, job);
    if (spread && job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            if (reservation->kind == RESERVATION_PREEMPTION)
                spread_count(spread, reservation->node, reservation->tasks);
    return spread;
}

/* Whether one class can evict. */
struct inquiry {
    struct cluster *cluster;
    struct shortfalls *shortfalls; /* NULL for a job that is like no other */
    struct job *job;
    uint32_t tasks;
    struct grounds grounds;
    struct shortfall_key key;
    uint64_t work_before;
};

static void remember(const struct inquiry *inquiry, const struct shortfall *shortfall)
{
    if (inquiry->shortfalls && inquiry->cluster->work - inquiry->work_before >= WORK_WORTH_REMEMBERING)
        shortfalls_add(inquiry->shortfalls, &inquiry->key, inquiry->job->request, shortfall);
}

/* False if the answer is no, and takes no look at the nodes. */
static bool inquiry_begin(struct inquiry *inquiry, struct cluster *cluster, struct shortfalls *shortfalls,
                          const struct job_class *job_class)
{
    struct job *job = job_class_first(job_class);
    cluster->work += 30;
    if (!job_class->key.may_preempt || unserved(job) == 0 || limits_check_running_jobs(job).type)
        return false;
    fair_share_refresh(cluster);
    struct path_usage usage;
    grounds_measure_path(&usage, job);
    uint32_t tasks = job->settings.gang ? unserved(job) : 1;
    *inquiry = (struct inquiry){cluster, job_class->key.only ? NULL : shortfalls, job,
                                tasks,   grounds_of(job, &usage, tasks),          .work_before = cluster->work};
    if (inquiry->shortfalls) {
        inquiry->key = shortfall_key_of(cluster, &inquiry->grounds, tasks);
        if (shortfalls_cover(shortfalls, &inquiry->key, job->request))
            return false;
    }
    if (grounds_may_apply(cluster, &inquiry->grounds))
        return true;
    remember(inquiry, &(struct shortfall){0});
    return false;
}

/* The plan for the gang that a walk has last accepted, taken back. Only planning shows whether a gang can evict. */
struct probing {
    struct shortfalls *shortfalls;
    struct plan plan;
    const struct job *planned;
};

static bool plan_whole_gang(struct probing *probing, const struct inquiry *inquiry, struct spread *spread)
{
    plan_abandon(&probing->plan, 0);
    bool served = preempt_plan(&probing->plan, inquiry->job, spread, inquiry->tasks, SIZE_MAX) > 0;
    plan_take_back(&probing->plan);
    probing->planned = served ? inquiry->job : NULL;
    return served;
}

static enum probe_result probe(struct order *order, struct job_class *job_class, void *context)
{
    struct probing *probing = context;
    struct inquiry inquiry;
    if (!inquiry_begin(&inquiry, order->cluster, probing->shortfalls, job_class))
        return PROBE_NO;
    struct job *job = inquiry.job;
    g_autoptr(spread_t) spread = spread_with_reservations(order->cluster, job);
    if (job->request->has_same)
        topology_confine_to_own(order->cluster, job, spread, false);
    struct node_ranking ranking;
    struct shortfall shortfall;
    node_ranking_begin(&ranking, job, spread);
    ranking.search = (struct victim_search){order->cluster, job, .grounds = inquiry.grounds};
    bool falls_short = shortfall_measure(&ranking, &shortfall), can = false;
    if (!falls_short && job->settings.gang)
        can = plan_whole_gang(probing, &inquiry, spread);
    else if (!falls_short)
        can = victim_search_begin(&ranking.search, order->cluster, inquiry.grounds, inquiry.tasks, NULL) &&
              node_ranking_finds_any(&ranking);
    victim_search_end(&ranking.search);
    node_ranking_end(&ranking);
    order->cluster->work += 50;
    if (!can && (falls_short || shortfall_of_request(job->request, &shortfall)))
        remember(&inquiry, &shortfall);
    return can ? PROBE_YES : PROBE_NO;
}

static void await_under_limit(void *context, struct attempt *attempt)
{
    GPtrArray *stopping = context;
    if (attempt->stop_reason != REASON_NONE && stopping->len < AWAITED_UNDER_LIMITS_MAX)
        g_ptr_array_add(stopping, attempt);
}

/* Where a limit is what lacks room, the job waits for attempts on other nodes too. */
static void await_limits(struct cluster *cluster, struct reservation *reservation)
{
    const struct job *job = reservation->job;
    g_autoptr(GPtrArray) stopping = g_ptr_array_new();
    struct limits limits;
    limits_of(cluster, job, &limits);
    for (const struct limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
        struct resources usage = limit->holdings->of[HOLDING_USED];
        resources_add(&usage, &limit->holdings->of[HOLDING_PREEMPTION], 1);
        if (limit_exceeded(limit, &usage, job->request, 0) >= 0)
            limit_each_attempt(cluster, limit, await_under_limit, stopping);
    }
    for (guint at = 0; at < stopping->len; at++)
        reservation_await(cluster->model, reservation, stopping->pdata[at]);
}

static void carry_out(struct cluster *cluster, struct job *job, const struct plan *plan)
{
    assert(plan->in_force == 0); /* or the model would count each step twice */
    struct model *model = cluster->model;
    char id[ID_TEXT_SIZE], victim_id[ID_TEXT_SIZE];
    for (guint at = 0; at < plan->steps->len; at++) {
        const struct plan_step *step = plan_step(plan, at);
        if (step->kind != STEP_EVICT || !step->victim)
            continue;
        log_debug("evicting attempt %s for job %s: %s", id_format(step->victim->id, victim_id), id_format(job->id, id),
                  EVICTION_GROUND_NAMES[step->ground]);
        attempt_evict(model, step->victim, step->ground, job->account->queue->inherited.max_grace_ms);
    }
    holder_release_reservations(model, job, false);

    struct reservation *reservation = NULL;
    for (guint at = 0; at < plan->steps->len; at++) {
        const struct plan_step *step = plan_step(plan, at);
        if (step->kind != STEP_CLAIM)
            continue;
        bool is_known = reservation && reservation->node == step->node;
        reservation = reservation_add(model, job, step->node, RESERVATION_PREEMPTION, 1);
        LIST_EACH(struct attempt, attempt, &step->node->attempts, on_node)
            if (!is_known && attempt->stop_reason != REASON_NONE)
                reservation_await(model, reservation, attempt);
    }
    cluster->work += 200 * (uint64_t)plan->steps->len;
    if (reservation)
        await_limits(cluster, reservation);
}

static bool plan_for(struct probing *probing, struct job *job, size_t most_changes)
{
    if (probing->planned == job)
        return true;
    g_autoptr(spread_t) spread = spread_with_reservations(probing->plan.cluster, job);
    size_t room_in_commit = most_changes - MIN(most_changes - 1, changes_count(probing->plan.cluster->model));
    plan_abandon(&probing->plan, 0);
    uint32_t served = preempt_plan(&probing->plan, job, spread, unserved(job), room_in_commit);
    plan_take_back(&probing->plan);
    return served > 0;
}

static void serve(struct probing *probing, struct job_class *job_class, size_t most_changes)
{
    struct job *job = job_class_first(job_class);
    if (!plan_for(probing, job, most_changes)) {
        order_deactivate(&job_class->entry, PASS_PREEMPT);
        return;
    }
    carry_out(probing->plan.cluster, job, &probing->plan);
    shortfalls_forget(probing->shortfalls);
    /* The job has moved to a class of its own, and keeps its place in the order until all of its tasks are served. */
    if (job->scheduling.job_class)
        order_activate(&job->scheduling.job_class->entry, PASS_PREEMPT);
}

bool preempt_next(struct preemption *preemption, struct order *order, size_t most_changes)
{
    struct probing probing = {&preemption->shortfalls, plan_begin(order->cluster)};
    struct job_class *job_class;
    bool has_ended = slices_walk(order, PASS_PREEMPT, probe, &probing, &job_class);
    if (has_ended && job_class)
        serve(&probing, job_class, most_changes);
    else if (has_ended)
        shortfalls_forget(&preemption->shortfalls);
    plan_end(&probing.plan);
    return !has_ended || job_class;
}

static bool allows_preemption(struct order *order G_GNUC_UNUSED, const struct queue *leaf, void *unused G_GNUC_UNUSED)
{
    return leaf->inherited.preempt_after_ms != NEVER;
}

static enum sweep_move activate_if_it_may(struct order *order, struct job_class *job_class, void *shortfalls)
{
    struct inquiry inquiry;
    if (inquiry_begin(&inquiry, order->cluster, shortfalls, job_class)) {
        order_activate(&job_class->entry, PASS_PREEMPT);
        order->cluster->work += 10;
    }
    return SWEEP_NEXT_CLASS;
}

bool preempt_find(struct preemption *preemption, struct order *order)
{
    static const struct sweep_visitor visitor = {allows_preemption, activate_if_it_may};
    return !slices_sweep(order, &preemption->sweep, &visitor, &preemption->shortfalls);
}

void preempt_init(struct preemption *preemption, struct model *model)
{
    *preemption = (struct preemption){0};
    shortfalls_init(&preemption->shortfalls, model);
}

void preempt_release(struct preemption *preemption)
{
    slices_end_sweep(&preemption->sweep);
    shortfalls_release(&preemption->shortfalls);
}
