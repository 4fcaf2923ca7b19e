#include "service/scheduler/placement/place.h"

#include "base/log.h"
#include "service/model/task/suspect.h"
#include "service/scheduler/limits/guarantee.h"
#include "service/scheduler/limits/limits.h"
#include "service/scheduler/order/blocked.h"
#include "service/scheduler/order/soft_limit.h"
#include "service/scheduler/placement/node_search.h"
#include "service/scheduler/state.h"

/* For a job whose tasks count against no `limit`. */
static struct shape *common_shape(struct scheduler *scheduler, struct lane *lane)
{
    const struct fleet *fleet = &scheduler->fleet;
    if (fleet->restricted_count == 0)
        return lane->shape;
    const char *user = lane->key.account->user;
    if (!lane->user_shape && lane->users_layout != fleet->layout && fleet_names_user(fleet, user))
        lane->user_shape = shape_create_for_user(lane->key.request, user);
    lane->users_layout = fleet->layout;
    return lane->user_shape ? lane->user_shape : lane->shape;
}

static struct shape *shape_for(struct scheduler *scheduler, struct lane *lane, const struct job *job)
{
    if (!job->request->has_limit || !lane->key.only)
        return common_shape(scheduler, lane);
    if (!lane->own_shape)
        lane->own_shape = shape_create_private(job);
    return lane->own_shape;
}

void place_count_attempt(const struct attempt *attempt, int tasks)
{
    const struct lane *lane = attempt->task->job->seat.lane;
    if (!lane || !lane->own_shape)
        return;
    spread_count(lane->own_shape->spread, attempt->node, tasks);
    if (tasks < 0)
        shape_forget(lane->own_shape);
}

/* Leaves the steps in the plan, taken back. */
static bool plan_gang(struct plan *plan, struct lane *lane, const struct standing *standing)
{
    struct job *job = (struct job *)standing->job;
    struct shape *own = job->request->has_limit ? shape_create_private(job) : NULL;
    bool fits = seek_step(plan, standing, job, own ? own : common_shape(plan->scheduler, lane));
    shape_release(plan->scheduler->model, own);
    plan_take_back(plan);
    return fits;
}

bool place_has_room(struct scheduler *scheduler, struct lane *lane, const struct standing *standing)
{
    if (lane->key.step == 1)
        return seek_task(scheduler, standing, shape_for(scheduler, lane, standing->job), NULL);
    struct plan plan = plan_begin(scheduler);
    bool fits = plan_gang(&plan, lane, standing);
    plan_end(&plan);
    return fits;
}

static bool can_place(struct scheduler *scheduler, struct lane *lane, enum access access, struct obstacle *obstacle)
{
    struct standing standing = standing_of(scheduler, lane_first(lane), access);
    *obstacle = limits_check(scheduler, &standing);
    return !obstacle->reason && place_has_room(scheduler, lane, &standing);
}

/* `witness` remembers, for one walk, a user who was found to have such a task. */
static bool another_user_is_due(struct scheduler *scheduler, const struct account *account,
                                const struct account **witness)
{
    if (*witness && *witness != account && (*witness)->queue == account->queue)
        return true;
    struct obstacle ignored;
    LIST_EACH(struct lane, lane, &account->queue->branch->lanes, in_leaf) {
        scheduler->work++;
        if (lane->key.account != account && !sleep_holds(lane) && turn_allows(scheduler, lane_first(lane)) &&
            can_place(scheduler, lane, ACCESS_PLAIN, &ignored)) {
            *witness = lane->key.account;
            return true;
        }
    }
    return false;
}

static enum probe_result probe(struct scheduler *scheduler, struct lane *lane, void *witness)
{
    struct obstacle obstacle;
    if (can_place(scheduler, lane, ACCESS_PLAIN, &obstacle)) {
        bool yields =
            !turn_allows(scheduler, lane_first(lane)) && another_user_is_due(scheduler, lane->key.account, witness);
        return yields ? PROBE_NOT_YET : PROBE_YES;
    }
    /* The lane sleeps on what would stop it even without the waiting reservations, as backfill cannot get past that. A
     * bar rests on the state of other nodes, so any change to a node may lift it. */
    if (suspect_any_is_bad(lane_first(lane)) ||
        (!list_is_empty(&scheduler->all_waiters) && can_place(scheduler, lane, ACCESS_OVERRIDE, &obstacle)))
        sleep_hopefully(scheduler, lane);
    else if (obstacle.reason)
        sleep_for_limit(lane, obstacle.account ? order_branch_of(obstacle.account) : obstacle.queue->branch);
    else
        sleep_for_room(scheduler, lane);
    return PROBE_NO;
}

/* The preemption reservation that a task placed on this node uses up, if it needs one. */
static struct reservation *reservation_used(struct scheduler *scheduler, const struct standing *standing,
                                            const struct node *node)
{
    const struct job *job = standing->job;
    if (standing->preempted_for == 0)
        return NULL;
    struct reservation *here = reservation_find(job, node, RESERVATION_PREEMPTION);
    if (here)
        return here;
    struct standing unaided = *standing;
    unaided.preempted_for = 0;
    if (standing->preempted_for < job->ready && list_is_empty(&node->reservations) &&
        !limits_check(scheduler, &unaided).reason)
        return NULL;
    return CONTAINER_OF(job->run->reservations.previous, struct reservation, of_job);
}

static void release_reservations(struct model *model, const struct job *job, bool also_preemption)
{
    if (also_preemption || reservation_tasks(job, RESERVATION_WAITING) > 0)
        LIST_EACH(struct reservation, reservation, &job->run->reservations, of_job)
            if (also_preemption || reservation->kind == RESERVATION_WAITING)
                reservation_release(model, reservation, reservation->tasks);
}

static void place_task(struct scheduler *scheduler, struct job *job, struct spot spot, unsigned shelter_depth)
{
    attempt_shelter(task_place(scheduler->model, job, spot.node, spot.gpus), shelter_depth);
    scheduler->work += 100;
    char id[ID_TEXT_SIZE];
    log_debug("placed a task of %s on %s", id_format(job->id, id), spot.node->name);
}

/* The lane may be gone afterwards. */
static bool place(struct scheduler *scheduler, struct lane *lane, enum access access)
{
    struct job *job = lane_first(lane);
    struct standing standing = standing_of(scheduler, job, access);
    unsigned shelter_depth = standing.preempted_for > 0 ? guarantee_find_shelter(job) : 0;
    if (lane->key.step == 1) {
        struct spot spot;
        if (!seek_task(scheduler, &standing, shape_for(scheduler, lane, job), &spot))
            return false;
        struct reservation *used = reservation_used(scheduler, &standing, spot.node);
        place_task(scheduler, job, spot, shelter_depth);
        if (used)
            reservation_release(scheduler->model, used, 1);
        release_reservations(scheduler->model, job, false);
        return true;
    }
    struct plan plan = plan_begin(scheduler);
    bool fits = plan_gang(&plan, lane, &standing);
    for (guint at = 0; at < plan.steps->len; at++)
        place_task(scheduler, job, (struct spot){plan_step(&plan, at)->node, plan_step(&plan, at)->gpus},
                   shelter_depth);
    if (fits)
        release_reservations(scheduler->model, job, true);
    plan_end(&plan);
    return fits;
}

bool place_next(struct scheduler *scheduler)
{
    const struct account *witness = NULL;
    struct lane *lane = order_next(scheduler, PASS_PLACE, probe, &witness);
    return lane && place(scheduler, lane, ACCESS_PLAIN);
}

bool place_backfill(struct scheduler *scheduler)
{
    for (struct lane *lane; (lane = sleep_next_to_backfill(scheduler)); sleep_end_backfill(scheduler, lane)) {
        struct standing standing = standing_of(scheduler, lane_first(lane), ACCESS_BACKFILL);
        if (!limits_check(scheduler, &standing).reason && place(scheduler, lane, ACCESS_BACKFILL))
            return true;
    }
    return false;
}
