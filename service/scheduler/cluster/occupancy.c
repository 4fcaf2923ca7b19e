#include "service/scheduler/cluster/occupancy.h"

#include "service/scheduler/placement/plan.h"
#include "service/scheduler/state.h"

void occupancy_take_in(struct occupancy *occupancy, const struct attempt *attempt)
{
    const struct job_settings *settings = &attempt->task->job->settings;
    int32_t *lowest = &occupancy->lowest_priority[settings->tier];
    *lowest = MIN(*lowest, settings->priority);
    occupancy->least_cpu = MIN(occupancy->least_cpu, (int32_t)attempt->request->resources.amount[RESOURCE_CPU]);
    occupancy->latest_ms = MAX(occupancy->latest_ms, attempt->assigned_at_ms);
    occupancy->vacating |= plan_is_vacating(attempt);
}

void occupancy_recount(struct occupancy *occupancy, const struct node *node)
{
    *occupancy = (struct occupancy){{INT32_MAX, INT32_MAX}, INT32_MAX};
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        occupancy_take_in(occupancy, attempt);
}

static int32_t lowest_evictable(const struct grounds *grounds, const struct occupancy *occupancy)
{
    const struct job_settings *own = &grounds->job->settings;
    int32_t lowest = occupancy->lowest_priority[own->tier];
    if (!grounds->priority || lowest >= own->priority)
        lowest = INT32_MAX;
    if (grounds->tier || grounds->guarantee || grounds->fair_share)
        lowest = MIN(lowest, occupancy->lowest_priority[TIER_PREEMPTIBLE]);
    return lowest;
}

bool occupancy_bound(const struct victim_search *search, uint32_t slot, struct victim_cost *bound)
{
    const struct node_table *nodes = &search->scheduler->nodes;
    const struct occupancy *occupancy = &nodes->occupancies[slot];
    if (occupancy->vacating || search->short_limits || node_table_fits(nodes, search->job->request, slot)) {
        *bound = (struct victim_cost){.top_priority = INT64_MIN};
        return true;
    }
    int64_t ran_ms = search->scheduler->model->now_ms - occupancy->latest_ms;
    *bound = (struct victim_cost){lowest_evictable(&search->grounds, occupancy), 1,
                                  victim_work(ran_ms, occupancy->least_cpu)};
    return bound->top_priority != INT32_MAX;
}
