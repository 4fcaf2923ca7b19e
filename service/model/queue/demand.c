#include "service/model/queue/demand.h"

#include "service/model/core/kinds.h"
#include "service/model/core/texts.h"

/* The names are users' own, so an answer or a scrape must not grow with them. */
enum { NAMES_SHOWN = 16 };

static void add_to(GTree *totals, const char *name, wide_amount more)
{
    wide_amount *total = g_tree_lookup(totals, name);
    if (!total)
        g_tree_insert(totals, g_strdup(name), total = g_new0(wide_amount, 1));
    *total += more;
    if (*total == 0)
        g_tree_remove(totals, name);
}

void queue_add_unoffered_demand(struct queue *queue, const char *name, wide_amount more)
{
    if (!queue->waiting_unoffered)
        queue->waiting_unoffered = texts_tree_create(g_free, g_free);
    add_to(queue->waiting_unoffered, name, more);
}

static void add_subtree(GTree *totals, const struct queue *queue, const struct resource_kinds *kinds)
{
    GTreeNode *entry = queue->waiting_unoffered ? g_tree_node_first(queue->waiting_unoffered) : NULL;
    for (int seen = 0; entry && seen < NAMES_SHOWN; entry = g_tree_node_next(entry), seen++)
        if (kinds_find(kinds, g_tree_node_key(entry)) < 0)
            add_to(totals, g_tree_node_key(entry), *(const wide_amount *)g_tree_node_value(entry));
    for (GTreeNode *last; g_tree_nnodes(totals) > NAMES_SHOWN && (last = g_tree_node_last(totals));)
        g_tree_remove(totals, g_tree_node_key(last));
    LIST_EACH(struct queue, child, &queue->children, sibling)
        add_subtree(totals, child, kinds);
}

GTree *queue_unoffered_demand(const struct queue *queue, const struct resource_kinds *kinds)
{
    GTree *totals = texts_tree_create(g_free, g_free);
    add_subtree(totals, queue, kinds);
    return totals;
}
