#include "service/scheduler/placement/place.h"

#include <assert.h>

#include "base/log.h"
#include "service/model/task/attempt.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/limits/guarantee.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/soft_limit.h"
#include "service/scheduler/placement/node_search.h"
#include "service/scheduler/reservation/holder.h"
#include "service/scheduler/reservation/room_left.h"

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
    if (!job->request->has_limit || !job_class->key.only)
        return common_cache(cluster, job_class);
    if (!job_class->own_cache)
        job_class->own_cache = candidates_create_private(job);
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

/* Leaves the steps in the plan, taken back. */
static bool plan_gang(struct plan *plan, struct job_class *job_class, const struct reservation_view *view)
{
    struct job *job = (struct job *)view->job;
    struct candidate_cache *own = job->request->has_limit ? candidates_create_private(job) : NULL;
    bool fits = node_search_step(plan, view, job, own ? own : common_cache(plan->cluster, job_class));
    candidates_release(plan->cluster->model, own);
    plan_take_back(plan);
    return fits;
}

/* Whether there is room for the first job's next task or gang. Limits aside. */
static bool has_room(struct cluster *cluster, struct job_class *job_class, const struct reservation_view *view)
{
    if (job_class->key.step == 1)
        return node_search_task(cluster, view, cache_for(cluster, job_class, view->job), NULL);
    struct plan plan = plan_begin(cluster);
    bool fits = plan_gang(&plan, job_class, view);
    plan_end(&plan);
    return fits;
}

static bool can_place(struct cluster *cluster, struct job_class *job_class, enum reservation_access access,
                      struct obstacle *obstacle)
{
    struct reservation_view view = reservation_view_of(cluster, job_class_first(job_class), access);
    *obstacle = room_left_check_limits(cluster, &view);
    return !obstacle->type && has_room(cluster, job_class, &view);
}

/* Whether another user of the leaf could place a task now within their soft limit. `witness` remembers one for the
 * rest of the walk. */
static bool another_user_is_due(struct order *order, const struct account *account, const struct account **witness)
{
    if (*witness && *witness != account && (*witness)->queue == account->queue)
        return true;
    struct obstacle ignored;
    LIST_EACH(struct job_class, job_class, &account->queue->order_group->classes, in_leaf) {
        order->cluster->work++;
        if (job_class->key.account != account && !blocked_holds(job_class) &&
            soft_limit_allows(order, job_class_first(job_class)) &&
            can_place(order->cluster, job_class, ACCESS_PLAIN, &ignored)) {
            *witness = job_class->key.account;
            return true;
        }
    }
    return false;
}

static enum probe_result probe(struct order *order, struct job_class *job_class, void *witness)
{
    struct cluster *cluster = order->cluster;
    struct obstacle obstacle;
    if (can_place(cluster, job_class, ACCESS_PLAIN, &obstacle)) {
        bool yields = !soft_limit_allows(order, job_class_first(job_class)) &&
                      another_user_is_due(order, job_class->key.account, witness);
        return yields ? PROBE_NOT_YET : PROBE_YES;
    }
    /* The class is blocked on what would stop it even without the waiting reservations, as backfill cannot get past
     * that. A bar rests on the state of other nodes, so any change to a node may lift it. */
    if (suspect_any_is_bad(job_class_first(job_class)) ||
        (!list_is_empty(&cluster->all_holders) && can_place(cluster, job_class, ACCESS_OVERRIDE, &obstacle)))
        blocked_on_reservations(order, job_class);
    else if (obstacle.type)
        blocked_on_limit(job_class, obstacle.account ? order_group_of(obstacle.account) : obstacle.queue->order_group);
    else
        blocked_on_room(order, job_class);
    return PROBE_NO;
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

static void place_task(struct cluster *cluster, struct job *job, struct placement placement, unsigned shelter_depth)
{
    assert(node_takes_tasks(placement.node) && rules_check_job(job, placement.node) == REFUSAL_NONE);
    assert(node_table_fits(&cluster->nodes, job->request, placement.node->slot));
    attempt_shelter(task_place(cluster->model, job, placement.node, placement.gpus), shelter_depth);
    cluster->work += 100;
    char id[ID_TEXT_SIZE];
    log_debug("placed a task of %s on %s", id_format(job->id, id), placement.node->name);
}

/* The class may be gone afterwards. */
static bool place(struct cluster *cluster, struct job_class *job_class, enum reservation_access access)
{
    struct job *job = job_class_first(job_class);
    struct reservation_view view = reservation_view_of(cluster, job, access);
    unsigned shelter_depth = view.preempted_for > 0 ? guarantee_find_shelter(job) : 0;
    if (job_class->key.step == 1) {
        struct placement placement;
        if (!node_search_task(cluster, &view, cache_for(cluster, job_class, job), &placement))
            return false;
        struct reservation *used = reservation_used(cluster, &view, placement.node);
        place_task(cluster, job, placement, shelter_depth);
        if (used)
            reservation_release(cluster->model, used, 1);
        holder_release_reservations(cluster->model, job, false);
        return true;
    }
    struct plan plan = plan_begin(cluster);
    bool fits = plan_gang(&plan, job_class, &view);
    for (guint at = 0; at < plan.steps->len; at++)
        place_task(cluster, job, (struct placement){plan_step(&plan, at)->node, plan_step(&plan, at)->gpus},
                   shelter_depth);
    if (fits)
        holder_release_reservations(cluster->model, job, true);
    plan_end(&plan);
    return fits;
}

bool place_next(struct order *order)
{
    const struct account *witness = NULL;
    struct job_class *job_class = order_next(order, PASS_PLACE, probe, &witness);
    bool placed = job_class && place(order->cluster, job_class, ACCESS_PLAIN);
    assert(placed || !job_class); /* the probe has just found room */
    return placed;
}

bool place_backfill(struct order *order)
{
    struct cluster *cluster = order->cluster;
    for (struct job_class *job_class; (job_class = blocked_next_to_backfill(order));
         blocked_end_backfill(order, job_class)) {
        struct reservation_view view = reservation_view_of(cluster, job_class_first(job_class), ACCESS_BACKFILL);
        if (!room_left_check_limits(cluster, &view).type && place(cluster, job_class, ACCESS_BACKFILL))
            return true;
    }
    return false;
}
