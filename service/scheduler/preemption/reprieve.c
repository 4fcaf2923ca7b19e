#include "service/scheduler/preemption/reprieve.h"

#include "service/scheduler/feasibility/avoidance.h"
#include "service/scheduler/preemption/node_ranking.h"
#include "service/scheduler/state.h"

struct move {
    struct step *step;
    struct node *from;
};

struct sparing {
    struct plan *plan;
    guint first, at; /* the job's first step, and that of the victim in question */
    const struct job *job;
    struct spread *spread;
    uint32_t last_step;
    struct limits limits;
    GPtrArray *roomy; /* the nodes on which the victims free more than is claimed */
    GArray *moves;    /* made for the sake of the victim in question */
};

/* Visits the nodes that the victim's eviction frees room on, until one visit fails. */
static bool each_node(struct sparing *sparing, const struct attempt *victim,
                      bool visit(struct sparing *sparing, struct node *node))
{
    const struct job *job = victim->task->job;
    if (!job->settings.gang)
        return visit(sparing, victim->node);
    LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
        if (!visit(sparing, member->node))
            return false;
    return true;
}

static bool has_planned_claim(const struct node *node, const struct job *job)
{
    LIST_EACH(struct reservation, reservation, &node->reservations, on_node)
        if (reservation->job == job && reservation->number == UINT64_MAX)
            return true;
    return false;
}

static bool holds(const struct sparing *sparing, const struct node *node, uint32_t more_tasks)
{
    sparing->plan->scheduler->work += survey_work_to_price(node);
    return victims_suffice_on(node, sparing->job->request, more_tasks);
}

static bool note_if_roomy(struct sparing *sparing, struct node *node)
{
    const struct job *job = sparing->job;
    /* Without a claim, it may be a claim on a neighbour that has used up its `limit`, and that one could move here. */
    if ((spread_headroom(sparing->spread, node) > 0 || !has_planned_claim(node, job)) && node_takes_tasks(node) &&
        filter_job(job, node) == OBJECTION_NONE && !aversion_shuns(sparing->plan->scheduler->model, job, node) &&
        holds(sparing, node, 1))
        g_ptr_array_add(sparing->roomy, node);
    return true;
}

/* There must be one. It most likely follows the victim. */
static struct step *find_claim(const struct sparing *sparing, const struct node *node)
{
    for (guint at = sparing->at;; at = at + 1 < sparing->plan->steps->len ? at + 1 : sparing->first) {
        struct step *step = plan_step(sparing->plan, at);
        if (step->kind == STEP_CLAIM && step->node == node)
            return step;
    }
}

static void move_claim(struct sparing *sparing, struct step *step, struct node *to)
{
    spread_count(sparing->spread, step->node, -1);
    spread_count(sparing->spread, to, 1);
    plan_move_claim(sparing->plan, step, to);
}

/* A roomy node for one of the claims on `from`, or NULL. */
static struct node *find_refuge(const struct sparing *sparing, const struct node *from)
{
    struct node *found = NULL;
    spread_count(sparing->spread, from, -1);
    for (guint at = 0; at < sparing->roomy->len && !found; at++) {
        struct node *node = sparing->roomy->pdata[at];
        if (spread_headroom(sparing->spread, node) > 0 && holds(sparing, node, 1))
            found = node;
    }
    spread_count(sparing->spread, from, 1);
    return found;
}

static bool move_what_does_not_fit(struct sparing *sparing, struct node *node)
{
    while (has_planned_claim(node, sparing->job) && !holds(sparing, node, 0)) {
        struct node *refuge = find_refuge(sparing, node);
        if (!refuge)
            return false;
        struct move move = {find_claim(sparing, node), node};
        g_array_append_val(sparing->moves, move);
        move_claim(sparing, move.step, refuge);
    }
    return true;
}

static bool limits_hold(const struct sparing *sparing)
{
    const struct request *request = sparing->job->request;
    for (int at = 0; at < sparing->limits.count; at++) {
        const struct limit *limit = &sparing->limits.items[at];
        struct resources usage = grounds_usage(limit->holdings);
        resources_add(&usage, &request->resources, -(int64_t)sparing->last_step);
        if (limit_exceeded(limit, &usage, request, sparing->last_step) >= 0)
            return false;
    }
    return true;
}

/* If it fails, all is as it was. */
static bool try_to_spare(struct sparing *sparing, struct attempt *victim)
{
    g_array_set_size(sparing->moves, 0);
    plan_doom(victim, false);
    if (limits_hold(sparing) && each_node(sparing, victim, move_what_does_not_fit))
        return true;
    for (guint at = sparing->moves->len; at-- > 0;) {
        const struct move *move = &g_array_index(sparing->moves, struct move, at);
        move_claim(sparing, move->step, move->from);
    }
    plan_doom(victim, true);
    return false;
}

void spare_needless_victims(struct plan *plan, guint first, const struct job *job, struct spread *spread,
                            uint32_t last_step)
{
    g_autoptr(GPtrArray) roomy = g_ptr_array_new();
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct move));
    struct sparing sparing = {plan, first, first, job, spread, last_step, .roomy = roomy, .moves = moves};
    limits_of(plan->scheduler, job, &sparing.limits);
    for (guint at = first; at < plan->steps->len; at++)
        if (plan_step(plan, at)->kind == STEP_EVICT)
            each_node(&sparing, plan_step(plan, at)->victim, note_if_roomy);
    for (sparing.at = plan->steps->len; sparing.at-- > first;) {
        struct step *step = plan_step(plan, sparing.at);
        if (step->kind == STEP_EVICT && try_to_spare(&sparing, step->victim))
            step->victim = NULL;
    }
}
