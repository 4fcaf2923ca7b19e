#include "service/scheduler/cluster/cluster.h"

#include "service/scheduler/feasibility/room.h"
#include "service/scheduler/feasibility/spread.h"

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
    node_table_release(&cluster->nodes);
    scorer_destroy(cluster->scorer, cluster->model);
}

bool cluster_could_host(struct cluster *cluster, const struct job *job)
{
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, job->request, job->account->user);
    g_autoptr(spread_t) spread = job->settings.gang && job_live(job) == 0 ? spread_create(job) : NULL;
    int64_t wanted = job_step(job);
    for (uint32_t word = 0; word < nodes->words && wanted > 0; word++) {
        BITS_EACH(bit, node_table_feasible(nodes, job->request, matches, word)) {
            const struct node *node = node_table_node(nodes, word, bit);
            struct node_room room = room_when_empty(node);
            int64_t tasks = MIN(room_copies(&room, job->request), spread_headroom(spread, node));
            spread_count(spread, node, tasks);
            wanted -= tasks;
            cluster->work += 4;
        }
    }
    return wanted <= 0;
}
