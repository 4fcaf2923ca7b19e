/* Fragmentation scoring: of the nodes on which a task fits, which one wastes least?
 *
 * Free resources are worth something only if later tasks can use them. A node with a free GPU but no free core has
 * stranded that GPU. The request histogram says what later tasks are likely to ask for, so a node's score is the
 * amount that would be stranded for each of its requests, weighted by how common that request is. A placement costs
 * the rise in its node's score, which may be negative.
 *
 * For one request, the stranded amount is the mean of two measures: what the next such task could not use at all
 * (the fragmentation of Weng et al., ATC 2023), and what would be left after as many of them as fit. On a node with
 * GPUs or custom resources only those count; elsewhere cores, memory and disk do. */
#pragma once

#include "service/scheduler/cluster/node_table.h"

struct scorer;

struct score {
    int64_t cost;     /* lower is better */
    int64_t leftover; /* breaks ties: the tighter fit is better */
    uint64_t gpus;    /* the devices that cost least */
};

/* Remembers scores by the condition of the node, for one request. Zero it to begin. */
struct score_memo {
    struct {
        uint64_t condition;
        struct score score;
    } entries[64];
    unsigned misses;
};

struct scorer *scorer_create(void);
/* Accepts NULL. */
void scorer_destroy(struct scorer *scorer, struct model *model);
/* Takes in the request histogram if it has drifted. Returns a version, under which a node's score depends on that node
 * alone. */
uint64_t scorer_refresh(struct scorer *scorer, struct model *model, const struct node_table *nodes, bool at_once);
/* A new scorer, as this one would be if the model's request histogram became that one; NULL if it would stay as it is.
 */
struct scorer *scorer_foresee(struct scorer *scorer, struct model *model, const struct request_histogram *histogram,
                              const struct node_table *nodes);

/* The task must fit. Threads may score different slots at once. The memo may be NULL. */
struct score scorer_score(const struct scorer *scorer, const struct node_table *nodes, uint32_t slot,
                          const struct request *request, struct score_memo *memo);

/* The counted work of a score that no memo has, on a node with or without GPUs and custom resources. */
uint64_t scorer_work(const struct scorer *scorer, bool scarce);

static inline bool score_is_better(const struct score *one, const struct score *other)
{
    return one->cost != other->cost ? one->cost < other->cost : one->leftover < other->leftover;
}
