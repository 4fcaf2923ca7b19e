#include "service/scheduler/preemption/victims.h"

#include <assert.h>

#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/view.h"

enum { RELIEF_CANDIDATES = 2048 };

static_assert(G_N_ELEMENTS(((struct limits *)0)->items) <= 32, "short_limits has a bit for each limit");

bool victim_cost_below(const struct victim_cost *one, const struct victim_cost *other)
{
    if (one->top_priority != other->top_priority)
        return one->top_priority < other->top_priority;
    return one->tasks != other->tasks ? one->tasks < other->tasks : one->work < other->work;
}

static struct victim *victim_at(const GArray *victims, guint at)
{
    return &g_array_index(victims, struct victim, at);
}

static bool is_listed(const GArray *victims, guint count, const struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    for (guint at = 0; at < count; at++) {
        const struct attempt *listed = victim_at(victims, at)->attempt;
        if (listed == attempt || (job->settings.gang && listed->task->job == job))
            return true;
    }
    return false;
}

struct victim victim_of(struct attempt *attempt, int64_t now_ms)
{
    const struct job *job = attempt->task->job;
    uint32_t tasks = job->settings.gang ? job_live(job) : 1;
    double work = victim_work(now_ms - attempt->assigned_at_ms, attempt->request->resources.amount[RESOURCE_CPU]);
    return (struct victim){attempt, tasks, job->settings.priority, work * tasks};
}

static bool may_evict(const struct victim_search *search, const struct attempt *attempt)
{
    return !attempt_is_vacating(attempt) && grounds_against_attempt(&search->grounds, attempt);
}

static void consider(const struct victim_search *search, GArray *victims, struct attempt *attempt)
{
    const struct job *job = attempt->task->job;
    if (!may_evict(search, attempt) || (job->settings.gang && is_listed(victims, victims->len, attempt)))
        return;
    struct victim victim = victim_of(attempt, search->cluster->model->now_ms);
    g_array_append_val(victims, victim);
}

static gint compare_cheapness(gconstpointer one, gconstpointer other)
{
    const struct victim *first = one, *second = other;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    if (first->tasks != second->tasks)
        return first->tasks < second->tasks ? -1 : 1;
    if (first->work != second->work)
        return first->work < second->work ? -1 : 1;
    const struct task *a = first->attempt->task, *b = second->attempt->task;
    if (a->job != b->job)
        return a->job->id.counter > b->job->id.counter ? -1 : 1;
    return (a->index < b->index) - (a->index > b->index);
}

static gint compare_usefulness(gconstpointer one, gconstpointer other)
{
    const struct victim *first = one, *second = other;
    if (first->usefulness != second->usefulness)
        return first->usefulness > second->usefulness ? -1 : 1;
    if (first->work != second->work)
        return first->work < second->work ? -1 : 1;
    return compare_cheapness(one, other);
}

static gint compare_smallness(gconstpointer one, gconstpointer other)
{
    return compare_usefulness(other, one);
}

/* The node (if any) and the short limits, with some victims gone. */
struct eviction_trial {
    const struct victim_search *search;
    const struct node *node;
    struct node_room room;
    struct claims claims;
    struct resources usage[G_N_ELEMENTS(((struct limits *)0)->items)];
    struct evicted evicted;
};

static struct node_room room_once_vacated(const struct node *node)
{
    struct node_room room = room_now(node);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (attempt_is_vacating(attempt))
            room_give(&room, attempt->request, attempt->gpus, 1);
    return room;
}

bool victims_suffice_on(const struct node *node, const struct request *request, uint32_t more_tasks)
{
    struct node_room room = room_once_vacated(node);
    struct claims claims = holder_claims_on(node, 0);
    claims_add(&claims, request, more_tasks);
    return room_holds(&room, &claims, request->asked);
}

static void trial_begin(struct eviction_trial *trial, const struct victim_search *search, const struct node *node)
{
    trial->search = search;
    trial->node = node;
    trial->evicted = (struct evicted){0};
    if (node) {
        trial->room = room_once_vacated(node);
        trial->claims = holder_claims_on(node, 0);
        claims_add(&trial->claims, search->job->request, search->together);
    }
    BITS_EACH(at, search->short_limits)
        trial->usage[at] = grounds_usage(search->limits.items[at].holdings);
}

static bool trial_succeeds(const struct eviction_trial *trial)
{
    const struct victim_search *search = trial->search;
    BITS_EACH(at, search->short_limits)
        if (limit_exceeded(&search->limits.items[at], &trial->usage[at], search->job->request, search->tasks) >= 0)
            return false;
    return !trial->node || room_holds(&trial->room, &trial->claims, search->job->request->asked);
}

/* Evicts the victim (1), or puts it back (-1). */
static void trial_evict(struct eviction_trial *trial, const struct victim *victim, int sign)
{
    const struct attempt *attempt = victim->attempt;
    const struct job *job = attempt->task->job;
    if (trial->node && job->settings.gang) {
        LIST_EACH(struct attempt, member, &trial->node->attempts, on_node)
            if (member->task->job == job)
                room_give(&trial->room, member->request, member->gpus, sign);
    } else if (attempt->node == trial->node) {
        room_give(&trial->room, attempt->request, attempt->gpus, sign);
    }
    BITS_EACH(at, trial->search->short_limits)
        if (limit_counts(&trial->search->limits.items[at], job))
            resources_add(&trial->usage[at], &attempt->request->resources, -(int64_t)victim->tasks * sign);
    if (trial->search->grounds.guarantee || trial->search->grounds.fair_share)
        evicted_add(&trial->evicted, job, attempt->request, (int64_t)victim->tasks * sign);
}

static double part_of(int64_t freed, int64_t lacking)
{
    return lacking > 0 ? (double)MIN(freed, lacking) / (double)lacking : 0;
}

/* How much of what is lacking the victim frees, for each task that it costs. */
static double usefulness(const struct eviction_trial *trial, const struct victim *victim)
{
    const struct victim_search *search = trial->search;
    const struct job *job = victim->attempt->task->job;
    const int64_t *frees = victim->attempt->request->resources.amount, *asked = search->job->request->resources.amount;
    double sum = 0;
    BITS_EACH(kind, trial->node == victim->attempt->node ? search->job->request->asked : 0) {
        int64_t lacking = trial->claims.total.amount[kind] - trial->room.free.amount[kind];
        sum += part_of(frees[kind],
                       kind == RESOURCE_GPU ? MAX(lacking, asked[kind] - room_gpu_offer(&trial->room)) : lacking);
    }
    BITS_EACH(at, search->short_limits) {
        const struct limit *limit = &search->limits.items[at];
        BITS_EACH(kind, limit_counts(limit, job) ? limit->kinds : 0)
            sum += part_of(frees[kind] * victim->tasks,
                           trial->usage[at].amount[kind] + asked[kind] * search->tasks - limit->amounts->amount[kind]);
    }
    return sum / victim->tasks;
}

/* Reprieves the last first, as they cost the most or help the least. That only strengthens the grounds of the others.
 */
static void reprieve_the_needless(struct eviction_trial *trial, GArray *chosen)
{
    for (guint at = chosen->len; at-- > 0;) {
        trial_evict(trial, victim_at(chosen, at), -1);
        if (trial_succeeds(trial))
            g_array_remove_index(chosen, at);
        else
            trial_evict(trial, victim_at(chosen, at), 1);
    }
}

/* Evicts candidates of at most that priority in their order until there is room. Leaves the trial as it was. */
static bool evict_in_order(struct eviction_trial *trial, const GArray *candidates, int64_t top_priority, GArray *chosen)
{
    bool succeeds = false;
    g_array_set_size(chosen, 0);
    for (guint at = 0; at < candidates->len && !succeeds; at++) {
        struct victim victim = *victim_at(candidates, at);
        if (victim.priority > top_priority)
            continue;
        const struct attempt *attempt = victim.attempt;
        int ground = grounds_against(&trial->search->grounds, attempt->task->job, attempt->request, &trial->evicted);
        if (ground < 0)
            continue;
        victim.ground = (enum eviction_ground)ground;
        g_array_append_val(chosen, victim);
        trial_evict(trial, &victim, 1);
        succeeds = trial_succeeds(trial);
    }
    if (succeeds)
        reprieve_the_needless(trial, chosen);
    for (guint at = 0; at < chosen->len; at++)
        trial_evict(trial, victim_at(chosen, at), -1);
    return succeeds;
}

struct victim_cost victims_cost(const GArray *victims)
{
    struct victim_cost cost = {.top_priority = INT64_MIN};
    for (guint at = 0; at < victims->len; at++) {
        const struct victim *victim = victim_at(victims, at);
        cost = (struct victim_cost){MAX(cost.top_priority, victim->priority), cost.tasks + victim->tasks,
                                    cost.work + victim->work};
    }
    return cost;
}

/* For where the orders miss the one victim that is enough: any other, evicted first, takes away the ground against it,
 * or it differs from the others only in having a GPU to itself. It replaces `chosen` if it costs less than `cost`. */
static bool evict_one_alone(struct eviction_trial *trial, GArray *candidates, GArray *chosen, struct victim_cost *cost)
{
    g_autoptr(GArray) alone = g_array_new(FALSE, FALSE, sizeof(struct victim));
    g_autoptr(GArray) evicted = g_array_new(FALSE, FALSE, sizeof(struct victim));
    g_array_sort(candidates, compare_cheapness);
    for (guint at = 0; at < candidates->len; at++) {
        g_array_append_vals(g_array_set_size(alone, 0), victim_at(candidates, at), 1);
        struct victim_cost own = victims_cost(alone);
        if (!victim_cost_below(&own, cost))
            break;
        if (evict_in_order(trial, alone, INT64_MAX, evicted)) {
            g_array_append_vals(g_array_set_size(chosen, 0), evicted->data, evicted->len);
            *cost = victims_cost(chosen);
            return true;
        }
    }
    return false;
}

/* The cheapest first gives the lowest top priority. Below that, the most useful first gives the fewest. The smallest
 * first is for where a large victim would bring its queue back within its guarantee too soon. */
static bool choose_among(struct eviction_trial *trial, GArray *candidates, GArray *chosen, struct victim_cost *cost)
{
    g_array_sort(candidates, compare_cheapness);
    bool found = evict_in_order(trial, candidates, INT64_MAX, chosen);
    *cost = found ? victims_cost(chosen) : (struct victim_cost){.top_priority = INT64_MAX};
    bool order_matters = trial->search->grounds.guarantee || trial->search->grounds.fair_share;
    if (found ? chosen->len == 1 && victim_at(chosen, 0)->attempt == victim_at(candidates, 0)->attempt : !order_matters)
        return found;

    for (guint at = 0; at < candidates->len; at++)
        victim_at(candidates, at)->usefulness = usefulness(trial, victim_at(candidates, at));
    g_autoptr(GArray) other = g_array_new(FALSE, FALSE, sizeof(struct victim));
    const GCompareFunc orders[] = {compare_usefulness, compare_smallness};
    for (size_t order = 0; order < G_N_ELEMENTS(orders) && (order == 0 || !found); order++) {
        g_array_sort(candidates, orders[order]);
        if (!evict_in_order(trial, candidates, cost->top_priority, other))
            continue;
        struct victim_cost other_cost = victims_cost(other);
        if (victim_cost_below(&other_cost, cost)) {
            g_array_append_vals(g_array_set_size(chosen, 0), other->data, other->len);
            *cost = other_cost;
            found = true;
        }
    }
    bool may_have_missed = order_matters || trial->search->job->request->asked & RESOURCE_BIT(RESOURCE_GPU);
    return (may_have_missed && evict_one_alone(trial, candidates, chosen, cost)) || found;
}

/* With nobody to evict there, a job overrides only the waiting reservations that it has a ground against. */
static bool may_have_without_victims(struct eviction_trial *trial)
{
    const struct victim_search *search = trial->search;
    struct reservation_view view = reservation_view_of(search->cluster, search->job, ACCESS_PLAIN);
    LIST_EACH(struct reservation, reservation, &trial->node->reservations, on_node)
        if (reservation->kind == RESERVATION_WAITING && reservation->number < view.seniority &&
            !grounds_against_holder(&search->grounds, reservation->job))
            claims_add(&trial->claims, reservation->job->request, reservation->tasks);
    return !search->limits_keep_holders && trial_succeeds(trial);
}

/* Whether the node has enough in total once all of its candidates have gone. If not, no order of them is worth trying.
 */
static bool could_suffice(const struct eviction_trial *trial, const GArray *candidates)
{
    struct resources free = trial->room.free;
    for (guint at = 0; at < candidates->len; at++)
        resources_add(&free, &victim_at(candidates, at)->attempt->request->resources, victim_at(candidates, at)->tasks);
    BITS_EACH(kind, trial->search->job->request->asked)
        if (trial->claims.total.amount[kind] > free.amount[kind])
            return false;
    return true;
}

bool victims_choose(const struct victim_search *search, const struct node *node, GArray *chosen, GArray *scratch,
                    struct victim_cost *cost)
{
    struct eviction_trial trial;
    trial_begin(&trial, search, node);
    g_array_set_size(chosen, 0);
    *cost = victims_cost(chosen);
    g_array_set_size(scratch, 0);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        consider(search, scratch, attempt);
    /* Room that a reservation holder has gathered must not stop a job that would evict if the node were full. */
    if (trial_succeeds(&trial))
        return scratch->len > 0 || may_have_without_victims(&trial);

    if (!could_suffice(&trial, scratch))
        return false;

    guint local = scratch->len;
    for (guint at = 0; search->relief && at < search->relief->len; at++)
        if (!is_listed(scratch, local, victim_at(search->relief, at)->attempt))
            g_array_append_vals(scratch, victim_at(search->relief, at), 1);
    bool found = scratch->len > 0 && choose_among(&trial, scratch, chosen, cost);
    evicted_release(&trial.evicted);
    return found;
}

/* A limit may count every task of the cluster, so only the cheapest so many are kept. */
struct relief_search {
    const struct victim_search *search;
    GArray *candidates;
    guint most;
    bool has_dropped;            /* after which the candidate at `most` - 1 is the dearest worth keeping */
    const struct job *last_gang; /* a job's attempts come in a row */
    int limit;
};

static void keep_cheapest(struct relief_search *gathering)
{
    gathering->search->cluster->work += 15 * (uint64_t)gathering->candidates->len;
    g_array_sort(gathering->candidates, compare_cheapness);
    g_array_set_size(gathering->candidates, gathering->most);
    gathering->has_dropped = true;
}

static void gather(void *context, struct attempt *attempt)
{
    struct relief_search *gathering = context;
    const struct victim_search *search = gathering->search;
    const struct job *job = attempt->task->job;
    BITS_EACH(at, search->short_limits)
        if ((int)at < gathering->limit && limit_counts(&search->limits.items[at], job))
            return; /* it was gathered under that one */
    search->cluster->work += 6;
    if (job == gathering->last_gang || !may_evict(search, attempt))
        return;
    gathering->last_gang = job->settings.gang ? job : NULL;
    struct victim victim = victim_of(attempt, search->cluster->model->now_ms);
    if (gathering->has_dropped && compare_cheapness(&victim, victim_at(gathering->candidates, gathering->most - 1)) > 0)
        return;
    g_array_append_val(gathering->candidates, victim);
    if (gathering->candidates->len == 4 * gathering->most)
        keep_cheapest(gathering);
}

static bool find_relief(struct victim_search *search)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct victim));
    search->relief = g_array_new(FALSE, FALSE, sizeof(struct victim));
    for (guint most = RELIEF_CANDIDATES + search->tasks;; most *= 8) {
        struct relief_search gathering = {search, g_array_set_size(candidates, 0), most};
        BITS_EACH(at, search->short_limits) {
            gathering.limit = (int)at;
            limit_each_attempt(search->cluster, &search->limits.items[at], gather, &gathering);
        }
        if (gathering.has_dropped)
            keep_cheapest(&gathering);
        search->cluster->work += 50 * (uint64_t)candidates->len;
        struct eviction_trial trial;
        struct victim_cost cost;
        trial_begin(&trial, search, NULL);
        bool found = candidates->len > 0 && choose_among(&trial, candidates, search->relief, &cost);
        evicted_release(&trial.evicted);
        if (found || !gathering.has_dropped)
            return found;
    }
}

static bool keeps_holders(const struct victim_search *search, const struct limit *limit, struct resources usage)
{
    if (limit->holdings->of[HOLDING_WAITING].amount[RESOURCE_CPU] == 0)
        return limit_exceeded(limit, &usage, search->job->request, search->tasks) >= 0;
    search->cluster->work += 5 * (uint64_t)g_hash_table_size(search->cluster->holders);
    uint64_t seniority = reservation_view_of(search->cluster, search->job, ACCESS_PLAIN).seniority;
    LIST_EACH(struct reservation_holder, holder, &search->cluster->all_holders, link)
        if (holder->number < seniority && limit_counts(limit, holder->job) &&
            !grounds_against_holder(&search->grounds, holder->job))
            resources_add(&usage, &holder->job->request->resources, job_step(holder->job));
    return limit_exceeded(limit, &usage, search->job->request, search->tasks) >= 0;
}

uint32_t victims_short_limits(const struct limits *limits, const struct request *request, uint32_t tasks)
{
    uint32_t short_limits = 0;
    for (int at = 0; at < limits->count; at++) {
        struct resources usage = grounds_usage(limits->items[at].holdings);
        if (limit_exceeded(&limits->items[at], &usage, request, tasks) >= 0)
            short_limits |= UINT32_C(1) << at;
    }
    return short_limits;
}

bool victim_search_begin(struct victim_search *search, struct cluster *cluster, struct grounds grounds, uint32_t tasks,
                         GArray *relief)
{
    const struct job *job = grounds.job;
    *search = (struct victim_search){cluster, job, tasks, .together = 1, .grounds = grounds};
    cluster->work += 30;
    if (limits_check_running_jobs(job).type || !grounds_may_apply(cluster, &search->grounds))
        return false;
    limits_of(cluster, job, &search->limits);
    search->short_limits = victims_short_limits(&search->limits, job->request, tasks);
    for (const struct limit *limit = search->limits.items; limit < search->limits.items + search->limits.count; limit++)
        search->limits_keep_holders |= keeps_holders(search, limit, grounds_usage(limit->holdings));
    search->relief = relief ? g_array_ref(relief) : NULL;
    return !search->short_limits || relief || find_relief(search);
}

void victim_search_end(struct victim_search *search)
{
    g_clear_pointer(&search->relief, g_array_unref);
}
