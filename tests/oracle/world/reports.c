#include "oracle/world/reports.h"

#include <signal.h>

void report_send(struct world *world, struct heartbeat beat)
{
    beat.sequence = -1;
    if (!heartbeat_confirm(world->leader.model, &beat))
        heartbeat_apply(world->leader.model, &beat, WORLD_NODE_TIMEOUT_MS);
    struct node *followed = node_find(world->follower.model, beat.name);
    if (followed)
        node_hear(world->follower.model, followed);
}

void report_running(struct world *world, struct node *node, const struct attempt *omitted)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    LIST_EACH(struct attempt, attempt, &node->attempts, on_node)
        if (attempt != omitted)
            g_ptr_array_add(ids, (char *)id_format(attempt->id, g_malloc(ID_TEXT_SIZE)));
    g_ptr_array_add(ids, NULL);
    report_send(world, (struct heartbeat){.name = node->name, .running = (const char **)ids->pdata});
}

void report_finished(struct world *world, struct attempt *attempt, struct task_status outcome)
{
    char id[ID_TEXT_SIZE];
    struct finish_report report = {id_format(attempt->id, id), outcome};
    report_send(world, (struct heartbeat){.name = attempt->node->name, .finished = &report, .finished_count = 1});
}

unsigned report_ends(struct world *world, bool all)
{
    unsigned ended = 0;
    for (GTreeNode *entry = g_tree_node_first(world->leader.model->nodes); entry; entry = g_tree_node_next(entry)) {
        LIST_EACH(struct attempt, attempt, &((struct node *)g_tree_node_value(entry))->attempts, on_node) {
            if (attempt->stop_reason != REASON_NONE)
                report_finished(world, attempt, (struct task_status){.exit_code = NO_EXIT_CODE, .signal = SIGTERM});
            else if (all && !job_is_service(attempt->task->job))
                report_finished(world, attempt, (struct task_status){REASON_EXITED});
            ended += !attempt->node;
        }
    }
    return ended;
}
