#include "service/scheduler/placement/image_locality.h"

#include "protocol/image_reference.h"
#include "service/model/job/details.h"
#include "service/scheduler/feasibility/planned_drain.h"

/* Bounds the search where thousands of nodes have the image and room, and none is as good. */
enum { SCORED_MAX = 256 };

/* The open slots of one word that could take the task, and are of the same kind as the chosen one. */
static uint64_t rivals_in(const struct node_table *nodes, const struct candidate_cache *cache, const uint64_t *matches,
                          bool scarce, uint32_t word)
{
    const uint64_t *confinement = spread_confinement(cache->spread);
    uint64_t of_kind = scarce ? nodes->sets[NODES_SCARCE][word] : ~nodes->sets[NODES_SCARCE][word];
    return nodes->sets[NODES_OPEN][word] & of_kind & (confinement ? confinement[word] : UINT64_MAX) &
           node_table_feasible(nodes, cache->request, matches, word) & node_table_fitting(nodes, cache->request, word);
}

static void choose_among(struct cluster *cluster, const struct job *job, const struct candidate_cache *cache,
                         const uint64_t *holders, struct placement *placement)
{
    struct node_table *nodes = &cluster->nodes;
    const uint64_t *matches = node_table_match(nodes, job->request, job->account->user);
    bool scarce = node_table_has(nodes, NODES_SCARCE, placement->node->slot);
    struct score chosen = scorer_score(cluster->scorer, nodes, placement->node->slot, job->request, NULL);
    unsigned scored = 0;
    for (uint32_t word = 0; word < nodes->words; word++) {
        cluster->work += holders[word] != 0;
        BITS_EACH(bit, holders[word] ? holders[word] & rivals_in(nodes, cache, matches, scarce, word) : 0) {
            struct node *node = node_table_node(nodes, word, bit);
            if (++scored > SCORED_MAX)
                return;
            cluster->work += scorer_work(cluster->scorer, scarce);
            struct score score = scorer_score(cluster->scorer, nodes, node->slot, job->request, NULL);
            if (!score_is_better(&chosen, &score) && spread_headroom(cache->spread, node) > 0 &&
                !planned_drain_bars(job, node, cluster->model->now_ms)) {
                *placement = (struct placement){node, score.gpus};
                return;
            }
        }
    }
}

void image_locality_improve(struct cluster *cluster, const struct job *job, const struct candidate_cache *cache,
                            struct placement *placement)
{
    const char *image = job_image(job);
    struct image_reference reference;
    struct error ignored;
    if (!image || !image_reference_parse(image, &reference, &ignored))
        return;
    g_autofree uint64_t *holders = node_table_find_image(&cluster->nodes, reference.full);
    uint32_t slot = placement->node->slot;
    if (!(holders[slot / 64] >> slot % 64 & 1))
        choose_among(cluster, job, cache, holders, placement);
}
