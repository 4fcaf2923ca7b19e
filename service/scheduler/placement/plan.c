#include "service/scheduler/placement/plan.h"

#include <assert.h>

#include "service/model/job/totals.h"
#include "service/scheduler/reservation/holder.h"

struct plan plan_begin(struct cluster *cluster)
{
    return (struct plan){cluster, g_array_new(FALSE, FALSE, sizeof(struct plan_step)), 0};
}

static void doom_one(struct attempt *attempt, bool doomed)
{
    if (attempt->stop_reason != REASON_NONE || attempt->doomed == doomed)
        return;
    attempt->doomed = doomed;
    totals_hold(attempt->task->job, attempt->request, HOLDING_STOPPING, doomed ? 1 : -1);
}

void plan_doom(struct attempt *victim, bool doomed)
{
    const struct job *job = victim->task->job;
    doom_one(victim, doomed);
    if (job->settings.gang)
        LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
            doom_one(member, doomed);
}

/* Puts the step in force (1), or takes it back (-1). */
static void enact(struct plan *plan, struct plan_step *step, int sign)
{
    switch (step->kind) {
    case STEP_PLACE:
        totals_occupy_node(step->node, step->job->request, step->gpus, sign);
        totals_hold(step->job, step->job->request, HOLDING_USED, sign);
        break;
    case STEP_CLAIM:
        if (sign > 0) {
            list_append(&step->node->reservations, &step->claim->on_node);
        } else {
            list_remove(&step->claim->on_node);
            g_clear_pointer(&step->claim, g_free);
        }
        break;
    case STEP_CHARGE:
        totals_hold(step->job, step->job->request, HOLDING_PREEMPTION, (int64_t)step->tasks * sign);
        break;
    case STEP_EVICT:
        if (step->victim)
            plan_doom(step->victim, sign > 0);
        break;
    case STEP_START_JOB:
        step->job->is_running = sign > 0;
        totals_count_running_job(step->job, sign);
        break;
    }
    if (step->node)
        node_table_refresh(&plan->cluster->nodes, step->node, sign > 0 ? NODE_TIGHTENED : NODE_LOOSENED);
    plan->cluster->work += 5;
}

/* A step must not move the starts that later steps are judged by, so they are worked out before the first. */
static void add(struct plan *plan, struct plan_step step)
{
    assert(plan->in_force == plan->steps->len); /* nothing is added to a plan that was taken back */
    if (plan->in_force == 0)
        holders_fix_starts(plan->cluster);
    g_array_append_val(plan->steps, step);
    enact(plan, plan_step(plan, plan->in_force++), 1);
}

void plan_place(struct plan *plan, struct job *job, struct node *node, uint64_t gpus)
{
    add(plan, (struct plan_step){STEP_PLACE, job, node, gpus});
}

void plan_claim(struct plan *plan, struct job *job, struct node *node, enum reservation_kind kind)
{
    struct reservation *claim = g_new(struct reservation, 1);
    *claim = (struct reservation){.job = job, .node = node, .kind = kind, .tasks = 1, .number = UINT64_MAX};
    add(plan, (struct plan_step){STEP_CLAIM, job, node, .claim = claim});
}

void plan_move_claim(struct plan *plan, struct plan_step *step, struct node *node)
{
    assert(step->kind == STEP_CLAIM && step->claim);
    list_remove(&step->claim->on_node);
    node_table_refresh(&plan->cluster->nodes, step->node, NODE_LOOSENED);
    step->node = step->claim->node = node;
    enact(plan, step, 1);
}

void plan_charge(struct plan *plan, struct job *job, uint32_t tasks)
{
    add(plan, (struct plan_step){STEP_CHARGE, job, .tasks = tasks});
}

void plan_evict(struct plan *plan, struct attempt *victim, enum eviction_ground ground)
{
    assert(!attempt_is_vacating(victim));
    add(plan, (struct plan_step){STEP_EVICT, .victim = victim, .ground = ground});
    const struct job *job = victim->task->job;
    node_table_take_in(&plan->cluster->nodes, victim);
    if (job->settings.gang)
        LIST_EACH(struct attempt, member, &job->run->attempts, of_job)
            node_table_take_in(&plan->cluster->nodes, member);
}

void plan_start_job(struct plan *plan, struct job *job)
{
    if (!job->is_running)
        add(plan, (struct plan_step){STEP_START_JOB, job});
}

static void undo(struct plan *plan, guint from)
{
    while (plan->in_force > from)
        enact(plan, plan_step(plan, --plan->in_force), -1);
}

void plan_abandon(struct plan *plan, guint from)
{
    assert(from <= plan->steps->len);
    undo(plan, from);
    g_array_set_size(plan->steps, from);
}

void plan_take_back(struct plan *plan)
{
    undo(plan, 0);
}

void plan_end(struct plan *plan)
{
    undo(plan, 0);
    g_array_unref(plan->steps);
}
