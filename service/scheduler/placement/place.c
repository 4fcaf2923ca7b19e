#include "service/scheduler/placement/place.h"

#include <assert.h>
#include <string.h>

#include "base/log.h"
#include "service/model/task/attempt.h"
#include "service/model/task/prediction.h"
#include "service/scheduler/limits/guarantee.h"
#include "service/scheduler/order/backfill_order.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/soft_limit.h"
#include "service/scheduler/placement/node_search.h"
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/offers.h"
#include "service/scheduler/reservation/room_left.h"

enum { SEARCH_WORK = 100000, SETBACKS_MAX = 4 };

/* For a job whose tasks count against no `limit`. */
static struct candidate_cache *common_cache(struct cluster *cluster, struct job_class *job_class)
{
    const struct node_table *nodes = &cluster->nodes;
    if (nodes->restricted_count == 0)
        return job_class->cache;
    const char *user = job_class->key.account->user;
    if (!job_class->user_cache && job_class->users_layout != nodes->layout && node_table_names_user(nodes, user))
        job_class->user_cache = candidates_create_for_user(job_class->key.request, user);
    job_class->users_layout = nodes->layout;
    return job_class->user_cache ? job_class->user_cache : job_class->cache;
}

static struct candidate_cache *cache_for(struct cluster *cluster, struct job_class *job_class, const struct job *job)
{
    if (!request_relates_tasks(job->request) || !job_class->key.only)
        return common_cache(cluster, job_class);
    if (!job_class->own_cache)
        job_class->own_cache = candidates_create_private(cluster, job);
    return job_class->own_cache;
}

void place_count_attempt(const struct attempt *attempt, int tasks)
{
    const struct job_class *job_class = attempt->task->job->scheduling.job_class;
    if (!job_class || !job_class->own_cache)
        return;
    spread_count(job_class->own_cache->spread, attempt->node, tasks);
    if (tasks < 0)
        candidates_forget(job_class->own_cache);
}

/* For one task, as node_search_task(). */
static bool find_node(struct cluster *cluster, struct job_class *job_class, const struct reservation_view *view,
                      struct placement *placement)
{
    const struct job *job = view->job;
    if (!job->request->has_topology || job_live(job) > 0)
        return node_search_task(cluster, view, cache_for(cluster, job_class, job), placement);
    struct candidate_cache *cache = candidates_create_private(cluster, job); /* see topology_spread() */
    bool found = node_search_task(cluster, view, cache, placement);
    candidates_release(cluster->model, cache);
    return found;
}

/* Leaves the steps in the plan, taken back. */
static bool plan_gang(struct plan *plan, struct job_class *job_class, const struct reservation_view *view)
{
    struct job *job = (struct job *)view->job;
    struct candidate_cache *own =
        request_relates_tasks(job->request) ? candidates_create_private(plan->cluster, job) : NULL;
    bool fits = node_search_step(plan, view, job, own ? own : common_cache(plan->cluster, job_class));
    candidates_release(plan->cluster->model, own);
    plan_take_back(plan);
    return fits;
}

struct placement_search {
    struct order *order;
    enum search_kind kind;
    struct allowance allowance;
    struct offers offers;
    bool has_tried_awake;
    const struct account *asking;  /* the user who is above the soft limit */
    const struct account *witness; /* one who was found to be due */
    GHashTable *gang_plans;        /* by class: those that were found to fit; NULL until one is */
};

static void free_plan(gpointer plan)
{
    plan_end(plan);
    g_free(plan);
}

/* Whether there is room for the first job's next task or gang. Limits aside. Only a plan shows that a gang fits, so
 * that is kept for when the gang turns out to be next. */
static bool has_room(struct placement_search *search, struct job_class *job_class, const struct reservation_view *view)
{
    struct cluster *cluster = search->order->cluster;
    if (job_class->key.step == 1)
        return find_node(cluster, job_class, view, NULL);
    if (search->gang_plans && g_hash_table_contains(search->gang_plans, job_class))
        return true;
    struct plan plan = plan_begin(cluster);
    if (!plan_gang(&plan, job_class, view)) {
        plan_end(&plan);
        return false;
    }
    if (!search->gang_plans)
        search->gang_plans = g_hash_table_new_full(NULL, NULL, NULL, free_plan);
    g_hash_table_insert(search->gang_plans, job_class, g_memdup2(&plan, sizeof plan));
    return true;
}

/* Blocks the class if it cannot be placed. */
static bool can_place(struct placement_search *search, struct job_class *job_class, struct order_group **limited)
{
    struct cluster *cluster = search->order->cluster;
    uint64_t began = cluster->work;
    struct reservation_view view = reservation_view_of(cluster, job_class_first(job_class),
                                                       search->kind == SEARCH_PLAIN ? ACCESS_PLAIN : ACCESS_BACKFILL);
    struct obstacle obstacle = room_left_check_limits(cluster, &view);
    if (!obstacle.type && has_room(search, job_class, &view))
        return true;

    bool was_awake = job_class->waits[search->kind].state == CLASS_AWAKE;
    search->has_tried_awake |= was_awake;
    if (obstacle.type) {
        *limited = obstacle.account ? order_group_of(obstacle.account) : obstacle.queue->order_group;
        blocked_on_limit(search->order, job_class, search->kind, *limited);
    } else {
        blocked_on_room(search->order, job_class, search->kind);
        /* The search begins again with better offers. */
        if (!was_awake && offers_count_waste(cluster, search->kind, cluster->work - began))
            search->allowance.is_spent = true;
    }
    allowance_check(&search->allowance);
    return false;
}

static bool narrow_to_due(struct order *order, const struct account *account, struct corner *ceiling, void *context)
{
    soft_limit_cut(order, account, ceiling);
    return account != ((const struct placement_search *)context)->asking;
}

static enum probe_result probe_due(struct order *order, struct job_class *job_class, void *context)
{
    struct placement_search *search = context;
    struct order_group *limited;
    if (job_class->key.account == search->asking || !soft_limit_allows(order, job_class_first(job_class)))
        return PROBE_NOT_YET;
    return can_place(search, job_class, &limited) ? PROBE_YES : PROBE_NO;
}

/* Whether another user of the leaf could place a task now within their soft limit. */
static bool another_user_is_due(struct placement_search *search, const struct account *account)
{
    if (search->witness && search->witness != account && search->witness->queue == account->queue)
        return true;
    search->asking = account;
    struct order_search others = {&search->offers, &search->allowance, probe_due, narrow_to_due, search};
    const struct job_class *due = order_next_fitting(search->order, account->queue, &others);
    search->witness = due ? due->key.account : NULL;
    return due != NULL;
}

static enum probe_result probe_plain(struct order *order, struct job_class *job_class, void *search)
{
    struct order_group *limited;
    if (!can_place(search, job_class, &limited))
        return PROBE_NO;
    bool yields =
        !soft_limit_allows(order, job_class_first(job_class)) && another_user_is_due(search, job_class->key.account);
    return yields ? PROBE_NOT_YET : PROBE_YES;
}

static bool probe_backfill(struct order *order G_GNUC_UNUSED, struct job_class *job_class, struct order_group **limited,
                           void *search)
{
    return can_place(search, job_class, limited);
}

/* The preemption reservation that a task placed on this node uses up, if it needs one. */
static struct reservation *reservation_used(struct cluster *cluster, const struct reservation_view *view,
                                            const struct node *node)
{
    const struct job *job = view->job;
    if (view->preempted_for == 0)
        return NULL;
    struct reservation *here = reservation_find(job, node, RESERVATION_PREEMPTION);
    if (here)
        return here;
    struct reservation_view unaided = *view;
    unaided.preempted_for = 0;
    if (view->preempted_for < job->ready && list_is_empty(&node->reservations) &&
        !room_left_check_limits(cluster, &unaided).type)
        return NULL;
    return CONTAINER_OF(job->run->reservations.previous, struct reservation, of_job);
}

static void place_task(struct cluster *cluster, struct job *job, struct placement placement, unsigned shelter_depth,
                       bool goes_ahead)
{
    assert(node_takes_tasks(placement.node) && rules_check_job(job, placement.node) == REFUSAL_NONE);
    assert(!planned_drain_bars(job, placement.node, cluster->model->now_ms));
    assert(node_table_fits(&cluster->nodes, job->request, placement.node->slot));
    struct attempt *attempt = task_place(cluster->model, job, placement.node, placement.gpus);
    attempt_shelter(attempt, shelter_depth);
    if (goes_ahead)
        prediction_note_reliance(attempt);
    cluster->work += 100;
    char id[ID_TEXT_SIZE];
    log_debug("placed a task of %s on %s", id_format(job->id, id), placement.node->name);
}

static gint compare_node_names(gconstpointer one, gconstpointer other)
{
    return strverscmp(((const struct plan_step *)one)->node->name, ((const struct plan_step *)other)->node->name);
}

/* The class may be gone afterwards. */
static bool place(const struct placement_search *search, struct job_class *job_class, enum reservation_access access)
{
    struct cluster *cluster = search->order->cluster;
    struct job *job = job_class_first(job_class);
    struct reservation_view view = reservation_view_of(cluster, job, access);
    unsigned shelter_depth = view.preempted_for > 0 ? guarantee_find_shelter(job) : 0;
    bool goes_ahead = access == ACCESS_BACKFILL || (holder_of(cluster, job) && holder_is_overdue(cluster, job));
    if (job_class->key.step == 1) {
        struct placement placement;
        if (!find_node(cluster, job_class, &view, &placement))
            return false;
        struct reservation *used = reservation_used(cluster, &view, placement.node);
        place_task(cluster, job, placement, shelter_depth, goes_ahead);
        if (used)
            reservation_release(cluster->model, used, 1);
        holder_release_reservations(cluster->model, job, false);
        return true;
    }
    const struct plan *plan = g_hash_table_lookup(search->gang_plans, job_class);
    /* Neighbouring ranks talk the most. With `same` or `near` the plan has them side by side already. */
    if (!job->request->has_topology)
        g_array_sort(plan->steps, compare_node_names);
    for (guint at = 0; at < plan->steps->len; at++)
        place_task(cluster, job, (struct placement){plan_step(plan, at)->node, plan_step(plan, at)->gpus},
                   shelter_depth, goes_ahead);
    holder_release_reservations(cluster->model, job, true);
    return true;
}

static struct job_class *find_next(struct placement_search *search)
{
    struct order *order = search->order;
    blocked_catch_up(order, search->kind, &search->allowance);
    if (search->allowance.is_spent)
        return NULL;
    offers_gather(order->cluster, search->kind, &search->offers);
    if (search->kind == SEARCH_BACKFILL)
        return backfill_order_next(order, &(struct backfill_search){&search->offers, &search->allowance,
                                                                    offers_under_limits, probe_backfill, search});
    return order_next_fitting(order, order->cluster->model->root,
                              &(struct order_search){&search->offers, &search->allowance, probe_plain, NULL, search});
}

/* A search that is cut short goes on where it stopped, unless a node gains room first: the classes that it has refused
 * may then have to be tried again. So that it ends even so, each such setback doubles the next allowance. */
static bool search_and_place(struct order *order, enum search_kind kind)
{
    struct cluster *cluster = order->cluster;
    unsigned *setbacks = &order->setbacks[kind];
    bool tries_again = !list_is_empty(&order->searches[kind].to_block);
    struct placement_search search = {order, kind, {&cluster->work, cluster->work + (SEARCH_WORK << *setbacks)}};
    struct job_class *job_class = find_next(&search);
    g_autoptr(GHashTable) gang_plans G_GNUC_UNUSED = search.gang_plans;
    if (search.allowance.is_spent) {
        if (tries_again && !search.has_tried_awake)
            *setbacks = MIN(*setbacks + 1, SETBACKS_MAX);
        return true;
    }
    *setbacks = 0;
    if (!job_class) {
        offers_settle(cluster, kind, &search.offers);
        blocked_settle(order, kind);
        return false;
    }
    bool placed = place(&search, job_class, kind == SEARCH_PLAIN ? ACCESS_PLAIN : ACCESS_BACKFILL);
    assert(placed); /* the probe has just found room */
    return placed;
}

bool place_next(struct order *order)
{
    return search_and_place(order, SEARCH_PLAIN);
}

bool place_backfill(struct order *order)
{
    struct cluster *cluster = order->cluster;
    if (list_is_empty(&cluster->all_holders))
        return false;
    holders_fix_starts(cluster);
    for (const struct job *moved; (moved = holders_take_moved(cluster));)
        blocked_wake_for_start(order, moved);
    return search_and_place(order, SEARCH_BACKFILL);
}
