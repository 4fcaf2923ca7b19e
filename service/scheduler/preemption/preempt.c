#include "service/scheduler/preemption/preempt.h"

#include <assert.h>

#include "base/log.h"
#include "service/model/record/record.h"
#include "service/model/task/attempt.h"
#include "service/scheduler/order/fair_share.h"
#include "service/scheduler/preemption/node_ranking.h"
#include "service/scheduler/preemption/reprieve.h"
#include "service/scheduler/reservation/holder.h"

enum { AWAITED_UNDER_LIMITS_MAX = 256 };

static void plan_choice(struct plan *plan, struct node_ranking *ranking, struct job *job, struct node *node)
{
    for (guint at = 0; at < ranking->chosen->len; at++) {
        const struct victim *victim = &g_array_index(ranking->chosen, struct victim, at);
        plan_evict(plan, victim->attempt, victim->ground);
        ranking->is_current &= victim->tasks == 1 && !ranking->search.short_limits;
    }
    for (uint32_t task = 0; task < ranking->search.together; task++)
        plan_claim(plan, job, node, RESERVATION_PREEMPTION);
    spread_count(ranking->spread, node, ranking->search.together);
}

/* `tasks` is the size of the step that this task is part of. */
static bool plan_task(struct plan *plan, struct node_ranking *ranking, struct job *job, uint32_t tasks)
{
    struct grounds grounds = grounds_of(job, &ranking->before, ranking->served + tasks);
    bool possible = victim_search_begin(&ranking->search, plan->cluster, grounds, tasks);
    ranking->is_current &= !ranking->search.short_limits;
    struct node *node = possible ? node_ranking_cheapest(ranking) : NULL;
    if (node)
        plan_choice(plan, ranking, job, node);
    victim_search_end(&ranking->search);
    return node != NULL;
}

static void abandon(struct plan *plan, struct spread *spread, guint first)
{
    for (guint at = first; at < plan->steps->len; at++)
        if (plan_step(plan, at)->kind == STEP_CLAIM)
            spread_count(spread, plan_step(plan, at)->node, -1);
    plan_abandon(plan, first);
}

static bool plan_step_of(struct plan *plan, struct node_ranking *ranking, struct job *job, uint32_t tasks)
{
    guint first = plan->steps->len;
    for (uint32_t member = 0; member < tasks; member++) {
        if (plan_task(plan, ranking, job, tasks))
            continue;
        abandon(plan, ranking->spread, first);
        return false;
    }
    plan_charge(plan, job, tasks);
    return true;
}

static uint32_t plan_one_by_one(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted,
                                size_t most_steps)
{
    struct node_ranking ranking;
    node_ranking_begin(&ranking, job, spread);
    guint first = plan->steps->len;
    uint32_t step = job->settings.gang ? wanted : 1;
    while (ranking.served < wanted && plan->steps->len - first < most_steps && plan_step_of(plan, &ranking, job, step))
        ranking.served += step;
    if (ranking.served > 1)
        reprieve_needless_victims(plan, first, job, spread, step);
    node_ranking_end(&ranking);
    return ranking.served;
}

static bool plan_costs_more(const struct plan *plan, guint first, const GArray *others)
{
    g_autoptr(GArray) victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    for (guint at = first; at < plan->steps->len; at++) {
        if (plan_step(plan, at)->victim) {
            struct victim victim = victim_of(plan_step(plan, at)->victim, plan->cluster->model->now_ms);
            g_array_append_val(victims, victim);
        }
    }
    struct victim_cost cost = victims_cost(victims), other_cost = victims_cost(others);
    return victim_cost_below(&other_cost, &cost);
}

/* Member by member, small victims win each time: they may be many where one large one would do, or use up the ground
 * against that one. So the gang is also tried as one task, on one node. */
static uint32_t plan_gang(struct plan *plan, struct job *job, struct spread *spread, uint32_t members)
{
    struct node_ranking whole;
    node_ranking_begin(&whole, job, spread);
    bool possible = victim_search_begin(&whole.search, plan->cluster, grounds_of(job, &whole.before, members), members);
    whole.search.together = members;
    struct node *node = possible ? node_ranking_cheapest(&whole) : NULL;
    guint first = plan->steps->len;
    uint32_t served = possible ? plan_one_by_one(plan, job, spread, members, SIZE_MAX) : 0;
    if (node && (!served || plan_costs_more(plan, first, whole.chosen))) {
        abandon(plan, spread, first);
        plan_choice(plan, &whole, job, node);
        plan_charge(plan, job, members);
        served = members;
    }
    victim_search_end(&whole.search);
    node_ranking_end(&whole);
    return served;
}

uint32_t preempt_plan(struct plan *plan, struct job *job, struct spread *spread, uint32_t wanted, size_t most_steps)
{
    assert(wanted > 0);
    fair_share_refresh(plan->cluster);
    return job->settings.gang && wanted > 1 ? plan_gang(plan, job, spread, wanted)
                                            : plan_one_by_one(plan, job, spread, wanted, most_steps);
}

static uint32_t unserved(const struct job *job)
{
    return job->ready - MIN(job->ready, reservation_tasks(job, RESERVATION_PREEMPTION));
}

static struct spread *spread_with_reservations(const struct job *job)
{
    struct spread *spread = spread_create(job);
    if (spread && job->run)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            if (reservation->kind == RESERVATION_PREEMPTION)
                spread_count(spread, reservation->node, reservation->tasks);
    return spread;
}

static bool any_node_would_do(struct cluster *cluster, const struct job *job, struct spread *spread)
{
    struct node_ranking ranking;
    node_ranking_begin(&ranking, job, spread);
    bool would = victim_search_begin(&ranking.search, cluster, grounds_of(job, &ranking.before, 1), 1) &&
                 node_ranking_finds_any(&ranking);
    victim_search_end(&ranking.search);
    node_ranking_end(&ranking);
    return would;
}

static enum probe_result probe(struct order *order, struct job_class *job_class, void *unused G_GNUC_UNUSED)
{
    struct cluster *cluster = order->cluster;
    struct job *job = job_class_first(job_class);
    if (unserved(job) == 0)
        return PROBE_NO;
    fair_share_refresh(cluster);
    g_autoptr(spread_t) spread = spread_with_reservations(job);
    if (!job->settings.gang)
        return any_node_would_do(cluster, job, spread) ? PROBE_YES : PROBE_NO;
    struct plan plan = plan_begin(cluster);
    uint32_t served = preempt_plan(&plan, job, spread, unserved(job), SIZE_MAX);
    plan_end(&plan);
    return served ? PROBE_YES : PROBE_NO;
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
    if (reservation)
        await_limits(cluster, reservation);
}

bool preempt_next(struct order *order, size_t most_changes)
{
    struct cluster *cluster = order->cluster;
    struct job_class *job_class = order_next(order, PASS_PREEMPT, probe, NULL);
    if (!job_class)
        return false;
    struct job *job = job_class_first(job_class);
    g_autoptr(spread_t) spread = spread_with_reservations(job);
    struct plan plan = plan_begin(cluster);
    size_t room_in_commit = most_changes - MIN(most_changes - 1, changes_count(cluster->model));
    uint32_t served = preempt_plan(&plan, job, spread, unserved(job), room_in_commit);
    plan_take_back(&plan);
    if (served)
        carry_out(cluster, job, &plan);
    else
        order_deactivate(&job_class->entry, PASS_PREEMPT);
    /* The job has moved to a class of its own, and keeps its place in the order until all of its tasks are served. */
    if (served && job->scheduling.job_class)
        order_activate(&job->scheduling.job_class->entry, PASS_PREEMPT);
    plan_end(&plan);
    return true;
}
