#include "service/scheduler/preemption/domain_choice.h"

#include "service/scheduler/cluster/topology.h"
#include "service/scheduler/feasibility/nearest.h"
#include "service/scheduler/order/job_class.h"

/* For the plans in all the domains. Each level has an equal part, and at least one plan. */
enum { TRIALS_WORK_MAX = 3000000, TRIAL_WORK_LEAST = 1000 };
/* A gang whose plans take this much is not planned again to bring it nearer. */
enum { CHOICE_WORK_MAX = 12000000 };

struct trial_result {
    uint32_t served;
    struct victim_cost cost;
    guint values[TOPOLOGY_LEVELS_MAX]; /* that the job then has tasks on, by level */
};

/* Of a node, or of a domain. */
struct promise {
    const struct domain *domain;
    int32_t lowest_priority;
    int64_t free; /* tasks that need no victim */
};

struct domain_choice {
    const struct eviction *eviction;
    struct cluster *cluster;
    struct node_ranking ranking;
    struct promise *promises; /* by slot */
    struct levels levels;
    uint64_t work_ends;
    struct domain *best; /* NULL until a plan has served any task */
    struct trial_result best_result;
    bool best_is_in_force;
};

static int64_t room_without_victims(void *context, const struct node *node)
{
    struct domain_choice *choice = context;
    const struct job *job = choice->eviction->job;
    if (job_class_excludes(choice->cluster->model, job, node) ||
        planned_drain_bars_eviction(choice->cluster->model, job, node))
        return 0;
    /* A summary that a dry run may or may not have made exact must not decide a tie. */
    occupancy_recount(&choice->cluster->nodes.occupancies[node->slot], node);
    choice->cluster->work += SITE_WORK + 2 * (uint64_t)node->attempt_count;
    struct node_room room = room_now(node);
    choice->promises[node->slot] = (struct promise){NULL, node_ranking_lowest_evictable(&choice->ranking, node->slot),
                                                    room_copies(&room, job->request)};
    room = node_ranking_most_offered(&choice->ranking, node);
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->kind == RESERVATION_PREEMPTION)
            request_add_to(&room.free, reservation->job->request, -(int64_t)reservation->tasks);
    return room_copies(&room, job->request);
}

static bool is_better(const struct trial_result *one, const struct trial_result *other)
{
    if (one->served != other->served)
        return one->served > other->served;
    if (one->cost.top_priority == other->cost.top_priority && one->cost.tasks == other->cost.tasks)
        for (int level = 0; level < TOPOLOGY_LEVELS_MAX; level++)
            if (one->values[level] != other->values[level])
                return one->values[level] < other->values[level];
    return victim_cost_below(&one->cost, &other->cost);
}

static void take_back(struct domain_choice *choice)
{
    eviction_abandon(choice->eviction);
    spread_unconfine(choice->eviction->spread);
    choice->best_is_in_force = false;
}

static uint32_t plan_in(struct domain_choice *choice, const struct domain *domain)
{
    take_back(choice);
    domain_confine(domain, choice->eviction->spread, choice->cluster->nodes.words);
    choice->cluster->work += TRIAL_WORK_LEAST + 4 * (uint64_t)choice->cluster->nodes.words;
    return eviction_plan(choice->eviction);
}

/* Leaves the plan in force, so that one which is the only one is not made twice. */
static void try_domain(struct domain_choice *choice, const struct domain *domain)
{
    if (choice->best && choice->cluster->work >= choice->work_ends)
        return;
    struct trial_result result = {plan_in(choice, domain)};
    result.cost = eviction_cost(choice->eviction);
    for (unsigned level = choice->levels.same_count; level < choice->levels.count; level++)
        result.values[level] = spread_count_values(choice->eviction->spread, choice->levels.items[level]);
    if (result.served == 0 || !is_better(&result, &choice->best_result))
        return;
    domain_free(choice->best);
    choice->best = domain_copy(domain);
    choice->best_result = result;
    choice->best_is_in_force = true;
}

static gint most_promising_first(gconstpointer one, gconstpointer other)
{
    const struct promise *first = one, *second = other;
    if (first->lowest_priority != second->lowest_priority)
        return first->lowest_priority < second->lowest_priority ? -1 : 1;
    return (first->free < second->free) - (first->free > second->free);
}

static struct promise promise_of(const struct domain_choice *choice, const struct domain *domain)
{
    struct promise promise = {domain, INT32_MAX};
    for (guint at = 0; at < domain->sites->len; at++) {
        const struct site *site = domain_site(domain, at);
        const struct promise *own = &choice->promises[site->node->slot];
        promise.free += MIN(own->free, site->room);
        promise.lowest_priority = MIN(promise.lowest_priority, own->lowest_priority);
    }
    return promise;
}

static void try_each(struct domain_choice *choice, const GPtrArray *domains)
{
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(struct promise));
    for (guint at = 0; at < domains->len; at++) {
        struct promise promise = promise_of(choice, domains->pdata[at]);
        g_array_append_val(promises, promise);
    }
    g_array_sort(promises, most_promising_first);
    uint64_t work_ends =
        choice->cluster->work + TRIALS_WORK_MAX / (1 + choice->levels.count - choice->levels.same_count);
    for (guint at = 0; at < promises->len && choice->cluster->work < work_ends; at++)
        try_domain(choice, g_array_index(promises, struct promise, at).domain);
}

/* Tasks that are not a gang's look for room for as many of them as any value of `same` has. */
static int64_t tasks_to_hold(const struct domain_choice *choice, const struct domain *whole)
{
    const struct eviction *eviction = choice->eviction;
    if (eviction->job->settings.gang)
        return eviction->wanted;
    g_autoptr(GPtrArray) domains =
        domain_split_down(whole, &choice->levels, choice->levels.same_count, 1, eviction->spread);
    int64_t most = 1;
    for (guint at = 0; at < domains->len; at++)
        most = MAX(most, ((const struct domain *)domains->pdata[at])->room);
    return MIN(most, eviction->wanted);
}

/* All are listed first, as a plan that is in force changes the counts. */
static void try_all(struct domain_choice *choice, const struct domain *whole)
{
    struct spread *spread = choice->eviction->spread;
    const struct levels *levels = &choice->levels;
    int64_t tasks = tasks_to_hold(choice, whole);
    g_autoptr(GPtrArray) by_depth = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *innermost = domain_split_down(whole, levels, levels->same_count, tasks, spread);
    g_ptr_array_add(by_depth, innermost);
    for (unsigned level = levels->same_count; level < levels->count; level++) {
        innermost = domain_split_each(innermost, levels->items[level], tasks, spread);
        g_ptr_array_add(by_depth, innermost);
    }
    topology_count_work(choice->cluster, whole, levels);
    bool needs_several = levels->count > levels->same_count && innermost->len == 0;
    g_autoptr(domain_t) fewest =
        needs_several ? nearest_choose(&(struct nearest_search){spread, *levels, true}, whole, tasks) : NULL;
    for (guint at = 0; at < by_depth->len; at++)
        try_each(choice, by_depth->pdata[at]);
    if (fewest)
        try_domain(choice, fewest);
    if (!choice->best && !choice->eviction->job->settings.gang)
        try_domain(choice, whole);
}

uint32_t domain_choice_plan(const struct eviction *eviction)
{
    struct job *job = eviction->job;
    struct domain_choice choice = {eviction, eviction->plan->cluster};
    choice.work_ends = choice.cluster->work + CHOICE_WORK_MAX;
    choice.promises = g_new(struct promise, choice.cluster->nodes.slots);
    node_ranking_begin(&choice.ranking, job, eviction->spread);
    choice.ranking.search = (struct victim_search){choice.cluster, job, .grounds = eviction->search.grounds};
    topology_confine_to_own(choice.cluster, job, eviction->spread, false);
    g_autoptr(domain_t) whole =
        topology_survey(choice.cluster, job, eviction->spread, false, room_without_victims, &choice);
    choice.levels = levels_of(job->request, whole);
    try_all(&choice, whole);

    uint32_t served = choice.best_result.served;
    if (choice.best && !choice.best_is_in_force)
        served = plan_in(&choice, choice.best);
    spread_unconfine(eviction->spread);
    domain_free(choice.best);
    g_free(choice.promises);
    node_ranking_end(&choice.ranking);
    return served;
}
