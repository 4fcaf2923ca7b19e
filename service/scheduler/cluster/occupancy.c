#include "service/scheduler/cluster/occupancy.h"

void occupancy_take_in(struct occupancy *occupancy, const struct attempt *attempt)
{
    const struct job_settings *settings = &attempt->task->job->settings;
    int32_t *lowest = &occupancy->lowest_priority[settings->tier];
    *lowest = MIN(*lowest, settings->priority);
    occupancy->least_cpu = MIN(occupancy->least_cpu, (int32_t)attempt->request->resources.amount[RESOURCE_CPU]);
    occupancy->latest_ms = MAX(occupancy->latest_ms, attempt->assigned_at_ms);
    occupancy->vacating |= attempt_is_vacating(attempt);
}

void occupancy_recount(struct occupancy *occupancy, const struct node *node)
{
    *occupancy = (struct occupancy){{INT32_MAX, INT32_MAX}, INT32_MAX};
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        occupancy_take_in(occupancy, attempt);
}
