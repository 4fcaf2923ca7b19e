#include "service/scheduler/cycle.h"

enum { REST_FACTOR = 4, WORK_BETWEEN_RESTS = 20 * WORK_PER_MS };

void cycle_init(struct cycle *cycle, struct model *model)
{
    *cycle = (struct cycle){.due_at_ms = NEVER};
    expire_init(&cycle->expiry);
    preempt_init(&cycle->preemption, model);
    overdue_init(&cycle->overdue);
}

void cycle_release(struct cycle *cycle)
{
    reserve_release(&cycle->reserving);
    overdue_release(&cycle->overdue);
    preempt_release(&cycle->preemption);
    expire_release(&cycle->expiry);
}

int64_t cycle_next_due_ms(const struct cycle *cycle)
{
    return MAX(cycle->rests_until_ms, cycle->phase != CYCLE_IDLE || cycle->is_wanted ? 0 : cycle->due_at_ms);
}

static enum cycle_phase reserve_overdue(struct cycle *cycle, struct order *order)
{
    enum overdue_result result = overdue_reserve_next(&cycle->overdue, order->cluster);
    if (result == OVERDUE_NONE)
        return CYCLE_RESERVING;
    return result == OVERDUE_KEPT_OUT ? CYCLE_IDLE : CYCLE_RESERVING_OVERDUE;
}

/* Returns the phase of the next step. */
static enum cycle_phase advance(struct cycle *cycle, struct order *order, size_t most_changes)
{
    switch (cycle->phase) {
    case CYCLE_IDLE:
        expire_begin(&cycle->expiry, order->cluster, cycle->is_wanted);
        cycle->is_wanted = false;
        cycle->due_at_ms = NEVER;
        return CYCLE_EXPIRING;
    case CYCLE_EXPIRING:
        return expire_next(&cycle->expiry, order->cluster, &cycle->due_at_ms) ? cycle->phase : CYCLE_FINDING_PREEMPTORS;
    case CYCLE_FINDING_PREEMPTORS:
        return preempt_find(&cycle->preemption, order) ? cycle->phase : CYCLE_EVICTING;
    case CYCLE_EVICTING:
        return preempt_next(&cycle->preemption, order, most_changes) ? cycle->phase : CYCLE_FINDING_OVERDUE;
    case CYCLE_FINDING_OVERDUE:
        return overdue_find(&cycle->overdue, order, &cycle->due_at_ms) ? cycle->phase : CYCLE_RESERVING_OVERDUE;
    case CYCLE_RESERVING_OVERDUE:
        return reserve_overdue(cycle, order);
    case CYCLE_RESERVING:
        return reserve_next(&cycle->reserving, order) ? cycle->phase : CYCLE_IDLE;
    }
    g_assert_not_reached();
}

bool cycle_step(struct cycle *cycle, struct order *order, size_t most_changes)
{
    struct cluster *cluster = order->cluster;
    if (cycle_next_due_ms(cycle) > cluster->model->now_ms)
        return false;
    uint64_t before = cluster->work;
    cycle->phase = advance(cycle, order, most_changes);
    cycle->work += cluster->work - before;
    if (cycle->phase == CYCLE_IDLE || cycle->work >= WORK_BETWEEN_RESTS) {
        cycle->rests_until_ms = cluster->model->now_ms + (int64_t)(cycle->work * REST_FACTOR / WORK_PER_MS);
        cycle->work = 0;
    }
    return true;
}
