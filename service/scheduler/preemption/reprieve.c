#include "service/scheduler/preemption/reprieve.h"

#include "service/scheduler/order/job_class.h"
#include "service/scheduler/preemption/node_ranking.h"

struct claim_move {
    struct plan_step *step;
    struct node *from;
};

struct reprieve {
    struct plan *plan;
    guint first, at; /* the job's first step, and that of the victim in question */
    const struct job *job;
    struct spread *spread;
    uint32_t last_step;
    struct limits limits;
    GPtrArray *with_surplus; /* the nodes on which the victims free more than is claimed */
    GArray *moves;           /* made for the sake of the victim in question */
};

/* Visits the nodes that the victim's eviction frees room on, until one visit fails. */
static bool each_node(struct reprieve *reprieve, const struct attempt *victim,
                      bool visit(struct reprieve *reprieve, struct node *node))
{
    const struct job *job = victim->task->job;
    if (!job->settings.gang)
        return visit(reprieve, victim->node);
    LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
        if (!visit(reprieve, member->node))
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

static bool holds(const struct reprieve *reprieve, const struct node *node, uint32_t more_tasks)
{
    reprieve->plan->cluster->work += node_ranking_work_to_price(node);
    return victims_suffice_on(node, reprieve->job->request, more_tasks);
}

static bool note_if_surplus(struct reprieve *reprieve, struct node *node)
{
    const struct job *job = reprieve->job;
    if (!spread_keeps_together(reprieve->spread, node))
        return true;
    /* Without a claim, it may be a claim on a neighbour that has used up its `limit`, and that one could move here. */
    if ((spread_headroom(reprieve->spread, node) > 0 || !has_planned_claim(node, job)) && node_takes_tasks(node) &&
        rules_check_job(job, node) == REFUSAL_NONE && !job_class_excludes(reprieve->plan->cluster->model, job, node) &&
        !planned_drain_bars_eviction(reprieve->plan->cluster->model, job, node) && holds(reprieve, node, 1))
        g_ptr_array_add(reprieve->with_surplus, node);
    return true;
}

/* There must be one. It most likely follows the victim. */
static struct plan_step *find_claim(const struct reprieve *reprieve, const struct node *node)
{
    for (guint at = reprieve->at;; at = at + 1 < reprieve->plan->steps->len ? at + 1 : reprieve->first) {
        struct plan_step *step = plan_step(reprieve->plan, at);
        if (step->kind == STEP_CLAIM && step->node == node)
            return step;
    }
}

static void move_claim(struct reprieve *reprieve, struct plan_step *step, struct node *to)
{
    spread_count(reprieve->spread, step->node, -1);
    spread_count(reprieve->spread, to, 1);
    plan_move_claim(reprieve->plan, step, to);
}

/* A roomy node for one of the claims on `from`, or NULL. */
static struct node *find_destination(const struct reprieve *reprieve, const struct node *from)
{
    struct node *found = NULL;
    spread_count(reprieve->spread, from, -1);
    for (guint at = 0; at < reprieve->with_surplus->len && !found; at++) {
        struct node *node = reprieve->with_surplus->pdata[at];
        if (spread_headroom(reprieve->spread, node) > 0 && holds(reprieve, node, 1))
            found = node;
    }
    spread_count(reprieve->spread, from, 1);
    return found;
}

static bool move_what_does_not_fit(struct reprieve *reprieve, struct node *node)
{
    while (has_planned_claim(node, reprieve->job) && !holds(reprieve, node, 0)) {
        struct node *destination = find_destination(reprieve, node);
        if (!destination)
            return false;
        struct claim_move move = {find_claim(reprieve, node), node};
        g_array_append_val(reprieve->moves, move);
        move_claim(reprieve, move.step, destination);
    }
    return true;
}

static bool limits_hold(const struct reprieve *reprieve)
{
    const struct request *request = reprieve->job->request;
    for (int at = 0; at < reprieve->limits.count; at++) {
        const struct limit *limit = &reprieve->limits.items[at];
        struct resources usage = grounds_usage(limit->holdings);
        resources_add(&usage, &request->resources, -(int64_t)reprieve->last_step);
        if (limit_exceeded(limit, &usage, request, reprieve->last_step) >= 0)
            return false;
    }
    return true;
}

/* If it fails, all is as it was. */
static bool try_to_reprieve(struct reprieve *reprieve, struct attempt *victim)
{
    g_array_set_size(reprieve->moves, 0);
    plan_doom(victim, false);
    if (limits_hold(reprieve) && each_node(reprieve, victim, move_what_does_not_fit))
        return true;
    for (guint at = reprieve->moves->len; at-- > 0;) {
        const struct claim_move *move = &g_array_index(reprieve->moves, struct claim_move, at);
        move_claim(reprieve, move->step, move->from);
    }
    plan_doom(victim, true);
    return false;
}

void reprieve_needless_victims(struct plan *plan, guint first, const struct job *job, struct spread *spread,
                               uint32_t last_step)
{
    g_autoptr(GPtrArray) with_surplus = g_ptr_array_new();
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct claim_move));
    struct reprieve reprieve = {plan,          first, first, job, spread, last_step, .with_surplus = with_surplus,
                                .moves = moves};
    limits_of(plan->cluster, job, &reprieve.limits);
    for (guint at = first; at < plan->steps->len; at++)
        if (plan_step(plan, at)->kind == STEP_EVICT)
            each_node(&reprieve, plan_step(plan, at)->victim, note_if_surplus);
    for (reprieve.at = plan->steps->len; reprieve.at-- > first;) {
        struct plan_step *step = plan_step(plan, reprieve.at);
        if (step->kind == STEP_EVICT && try_to_reprieve(&reprieve, step->victim))
            step->victim = NULL;
    }
}
