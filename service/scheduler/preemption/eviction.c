#include "service/scheduler/preemption/eviction.h"

#include "service/scheduler/order/slices.h"
#include "service/scheduler/preemption/deference.h"
#include "service/scheduler/preemption/reprieve.h"

/* A plan cannot outlast a change to the model, so a job with many tasks is served by several. */
enum { PLAN_WORK_MAX = 20 * SLICE_WORK };

bool eviction_begin(struct eviction *eviction)
{
    struct path_usage usage;
    grounds_measure_path(&usage, eviction->job);
    uint32_t tasks = eviction->job->settings.gang ? eviction->wanted : 1;
    struct grounds grounds = grounds_of(eviction->job, &usage, tasks);
    eviction->first = eviction->plan->steps->len;
    return !deference_is_owed(eviction->plan->cluster, &grounds, tasks) &&
           victim_search_begin(&eviction->search, eviction->plan->cluster, grounds, tasks, NULL);
}

void eviction_end(struct eviction *eviction)
{
    victim_search_end(&eviction->search);
}

static void plan_choice(struct plan *plan, struct node_ranking *ranking, struct job *job, struct node *node)
{
    for (guint at = 0; at < ranking->chosen->len; at++) {
        const struct victim *victim = &g_array_index(ranking->chosen, struct victim, at);
        plan_evict(plan, victim->attempt, victim->ground);
        ranking->is_current &= !ranking->search.short_limits;
        if (victim->tasks > 1 && ranking->is_current)
            LIST_EACH(struct attempt, member, &victim->attempt->task->job->run->attempts, of_job)
                node_ranking_reconsider(ranking, member->node);
    }
    for (uint32_t task = 0; task < ranking->search.together; task++)
        plan_claim(plan, job, node, RESERVATION_PREEMPTION);
    spread_count(ranking->spread, node, ranking->search.together);
}

/* `tasks` is the size of the step that this task is part of. */
static bool plan_task(const struct eviction *eviction, struct node_ranking *ranking, const struct grounds *grounds,
                      uint32_t tasks)
{
    GArray *relief = eviction->plan->steps->len == eviction->first ? eviction->search.relief : NULL;
    bool possible = victim_search_begin(&ranking->search, eviction->plan->cluster, *grounds, tasks, relief);
    ranking->is_current &= !ranking->search.short_limits;
    struct node *node = possible ? node_ranking_cheapest(ranking) : NULL;
    if (node)
        plan_choice(eviction->plan, ranking, eviction->job, node);
    victim_search_end(&ranking->search);
    return node != NULL;
}

static void abandon(const struct eviction *eviction, guint first)
{
    struct plan *plan = eviction->plan;
    for (guint at = first; at < plan->steps->len; at++)
        if (plan_step(plan, at)->kind == STEP_CLAIM)
            spread_count(eviction->spread, plan_step(plan, at)->node, -1);
    plan_abandon(plan, first);
}

void eviction_abandon(const struct eviction *eviction)
{
    abandon(eviction, eviction->first);
}

static bool plan_step_of(const struct eviction *eviction, struct node_ranking *ranking, uint32_t tasks)
{
    struct grounds grounds = grounds_of(eviction->job, &ranking->before, ranking->served + tasks);
    if (ranking->served > 0 && deference_is_owed(eviction->plan->cluster, &grounds, tasks))
        return false;
    guint first = eviction->plan->steps->len;
    for (uint32_t member = 0; member < tasks; member++) {
        if (plan_task(eviction, ranking, &grounds, tasks))
            continue;
        abandon(eviction, first);
        return false;
    }
    plan_charge(eviction->plan, eviction->job, tasks);
    return true;
}

static uint32_t plan_one_by_one(const struct eviction *eviction)
{
    struct plan *plan = eviction->plan;
    struct node_ranking ranking;
    node_ranking_begin(&ranking, eviction->job, eviction->spread);
    guint first = eviction->first;
    uint32_t step = eviction->job->settings.gang ? eviction->wanted : 1;
    uint64_t work_ends = plan->cluster->work + PLAN_WORK_MAX;
    while (ranking.served < eviction->wanted && plan->steps->len - first < eviction->most_steps &&
           plan->cluster->work < work_ends && plan_step_of(eviction, &ranking, step))
        ranking.served += step;
    if (ranking.served > 1)
        reprieve_needless_victims(plan, first, eviction->job, eviction->spread, step);
    node_ranking_end(&ranking);
    return ranking.served;
}

struct victim_cost eviction_cost(const struct eviction *eviction)
{
    const struct plan *plan = eviction->plan;
    g_autoptr(GArray) victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    for (guint at = eviction->first; at < plan->steps->len; at++) {
        if (plan_step(plan, at)->victim) {
            struct victim victim = victim_of(plan_step(plan, at)->victim, plan->cluster->model->now_ms);
            g_array_append_val(victims, victim);
        }
    }
    return victims_cost(victims);
}

static bool costs_more(const struct eviction *eviction, const GArray *others)
{
    struct victim_cost cost = eviction_cost(eviction), other_cost = victims_cost(others);
    return victim_cost_below(&other_cost, &cost);
}

/* Member by member, small victims win each time: they may be many where one large one would do, or use up the ground
 * against that one. So the gang is also tried as one task, on one node. */
static uint32_t plan_gang(const struct eviction *eviction)
{
    struct plan *plan = eviction->plan;
    struct job *job = eviction->job;
    uint32_t members = eviction->wanted;
    struct node_ranking whole;
    node_ranking_begin(&whole, job, eviction->spread);
    victim_search_begin(&whole.search, plan->cluster, eviction->search.grounds, members, eviction->search.relief);
    whole.search.together = members;
    struct node *node = node_ranking_cheapest(&whole);
    uint32_t served = plan_one_by_one(eviction);
    if (node && (!served || costs_more(eviction, whole.chosen))) {
        eviction_abandon(eviction);
        plan_choice(plan, &whole, job, node);
        plan_charge(plan, job, members);
        served = members;
    }
    victim_search_end(&whole.search);
    node_ranking_end(&whole);
    return served;
}

uint32_t eviction_plan(const struct eviction *eviction)
{
    return eviction->job->settings.gang && eviction->wanted > 1 ? plan_gang(eviction) : plan_one_by_one(eviction);
}
