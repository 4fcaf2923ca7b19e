#include "service/model/job/listeners.h"

#include "service/model/job/awaited.h"
#include "service/model/job/dependency.h"

static void add_listeners(GPtrArray *jobs, const struct list *edges, guint most)
{
    for (const struct list *link = edges->next; link != edges && jobs->len < most; link = link->next)
        g_ptr_array_add(jobs, CONTAINER_OF(link, struct dependency_edge, link)->dependant);
}

GPtrArray *listeners_of(const struct model *model, struct id job, guint most)
{
    GPtrArray *jobs = g_ptr_array_new();
    GTreeNode *entry = g_tree_lower_bound(model->awaited, &(struct awaited){job});
    for (; entry && jobs->len < most; entry = g_tree_node_next(entry)) {
        const struct awaited *awaited = g_tree_node_value(entry);
        if (!id_equal(awaited->job, job))
            break;
        add_listeners(jobs, &awaited->edges, most);
        add_listeners(jobs, &awaited->paired_edges, most);
    }
    return jobs;
}
