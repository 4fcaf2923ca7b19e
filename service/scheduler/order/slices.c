#include "service/scheduler/order/slices.h"

struct sliced_walk {
    order_probe *probe;
    void *context;
    uint64_t spent; /* on refusals, as only they spare the next slice anything */
    bool is_cut_short;
};

/* A walk ends at a class that is accepted, so that is how it is cut short. */
static enum probe_result probe_within_slice(struct order *order, struct job_class *job_class, void *context)
{
    struct sliced_walk *walk = context;
    walk->is_cut_short = walk->spent >= SLICE_WORK;
    if (walk->is_cut_short)
        return PROBE_YES;
    uint64_t before = order->cluster->work;
    enum probe_result result = walk->probe(order, job_class, walk->context);
    order->cluster->work += 40;
    if (result == PROBE_NO)
        walk->spent += order->cluster->work - before;
    return result;
}

bool slices_walk(struct order *order, enum order_pass pass, order_probe *probe, void *context, struct job_class **found)
{
    struct sliced_walk walk = {probe, context};
    *found = order_next(order, pass, probe_within_slice, &walk);
    return !walk.is_cut_short;
}

static void sweep_leaf(struct order *order, struct sweep *sweep, const struct queue *leaf,
                       const struct sweep_visitor *visitor, void *context, uint64_t work_ends)
{
    struct list *classes = &leaf->order_group->classes;
    if (list_is_empty(classes) || !visitor->wants(order, leaf, context))
        sweep->classes_left = 0;
    while (sweep->classes_left > 0) {
        struct job_class *job_class = CONTAINER_OF(classes->next, struct job_class, in_leaf);
        enum sweep_move move = visitor->visit(order, job_class, context);
        if (move == SWEEP_NEXT_CLASS) {
            list_append(classes, &job_class->in_leaf);
            sweep->classes_left--;
        } else if (move == SWEEP_NEXT_LEAF) {
            sweep->classes_left = 0;
        }
        order->cluster->work += 10;
        if (order->cluster->work >= work_ends)
            return;
    }
}

bool slices_sweep(struct order *order, struct sweep *sweep, const struct sweep_visitor *visitor, void *context)
{
    GTree *queues = order->cluster->model->queues;
    uint64_t work_ends = order->cluster->work + SLICE_WORK;
    g_autofree char *path = g_steal_pointer(&sweep->leaf_path);
    for (GTreeNode *entry = path ? g_tree_lower_bound(queues, path) : g_tree_node_first(queues); entry;
         entry = g_tree_node_next(entry)) {
        const struct queue *queue = g_tree_node_value(entry);
        if (g_strcmp0(g_tree_node_key(entry), path) != 0)
            sweep->classes_left = queue->order_group->class_count;
        sweep_leaf(order, sweep, queue, visitor, context, work_ends);
        order->cluster->work += 25;
        if (order->cluster->work >= work_ends) {
            sweep->leaf_path = g_strdup(g_tree_node_key(entry));
            return false;
        }
    }
    return true;
}

void slices_end_sweep(struct sweep *sweep)
{
    g_clear_pointer(&sweep->leaf_path, g_free);
}
