#include "service/scheduler/cluster/cluster.h"

void cluster_init(struct cluster *cluster, struct model *model, const struct search_workers *workers)
{
    *cluster = (struct cluster){.model = model,
                                .workers = workers ? *workers : (struct search_workers){0},
                                .scorer = scorer_create(),
                                .holders = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    node_table_init(&cluster->nodes);
    list_init(&cluster->all_holders);
    list_init(&cluster->stale_holders);
    list_init(&cluster->moved_holders);
}

void cluster_release(struct cluster *cluster)
{
    g_hash_table_unref(cluster->holders);
    heap_release(&cluster->holder_reviews);
    node_table_release(&cluster->nodes);
    scorer_destroy(cluster->scorer, cluster->model);
}
