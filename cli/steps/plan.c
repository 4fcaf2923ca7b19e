#include "cli/steps/ranks.h"

#include <unistd.h>

void ranks_plan_init(struct ranks_plan *plan)
{
    *plan = (struct ranks_plan){.fds = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
    plan->member_variables = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    protocol_init(RANK_SETUP_FIELDS, &plan->setup);
}

static uint64_t share_of_gpus(const cJSON *member, uint32_t local, uint32_t each)
{
    uint64_t gpus = 0;
    uint32_t at = 0, shares = each ? MAX((uint32_t)cJSON_GetArraySize(json_get(member, "gpus")) / each, 1) : 0;
    JSON_EACH(device, json_get(member, "gpus"))
        if (each == 0 || at++ / each == local % shares)
            gpus |= UINT64_C(1) << (device->valueint & 63);
    return gpus;
}

void ranks_plan_deal(struct ranks_plan *plan, const cJSON *step, uint32_t block, uint32_t gpus)
{
    const cJSON *members = json_get(step, "members");
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(struct planned_rank));
    JSON_EACH(member, members)
        g_ptr_array_add(plan->member_variables, g_ptr_array_new_with_free_func(g_free));
    block = block ? block : G_MAXINT32;
    for (int64_t first = 0, dealt = -1; dealt != ranks->len; first += block) {
        dealt = ranks->len;
        uint32_t at = 0;
        JSON_EACH(member, members) {
            int64_t processes = json_get_integer(member, "processes", 0);
            for (int64_t local = first; local < MIN(first + block, processes); local++) {
                struct planned_rank rank = {at, (uint32_t)local};
                protocol_init(RANK_ORDER_FIELDS, &rank.order);
                rank.order.cores = (int32_t)(json_get_integer(member, "cpu", 0) / processes);
                rank.order.gpus = share_of_gpus(member, rank.local, gpus);
                g_array_append_val(ranks, rank);
            }
            at++;
        }
    }
    plan->count = ranks->len;
    plan->ranks = g_array_steal(ranks, NULL);
}

void ranks_plan_release(struct ranks_plan *plan)
{
    for (uint32_t at = 0; at < plan->count; at++)
        protocol_clear(RANK_ORDER_FIELDS, &plan->ranks[at].order);
    g_free(plan->ranks);
    g_ptr_array_unref(plan->member_variables);
    protocol_clear(RANK_SETUP_FIELDS, &plan->setup);
}
