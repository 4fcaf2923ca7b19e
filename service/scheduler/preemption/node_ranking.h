/* The search for the node whose victims cost least, kept up across all the tasks of a job.
 *
 * Nodes wait in a heap under a lower bound of their cost, and one is priced only when it comes first. An eviction makes
 * no other node cheaper unless it reaches beyond its own, so an old price is such a bound too. Where the bounds prove
 * loose, the workers price all the nodes together. */
#pragma once

#include "service/scheduler/feasibility/rules.h"
#include "service/scheduler/preemption/victims.h"

struct survey {
    struct hunt hunt; /* the caller begins and ends it, for each task */
    /* Grounds rest on the usage before the plan, as a victim from the job's own side may yet be spared. */
    struct path_usage before;
    uint32_t served; /* tasks, in whole steps */
    bool is_current; /* the caller clears it when a node may have become cheaper */
    GArray *chosen;  /* of victim */

    struct spread *spread;
    GArray *prospects, *scratch;
    struct heap cheapest;
    unsigned parts;
    bool is_priced;
};

void survey_begin(struct survey *survey, const struct job *job, struct spread *spread);
void survey_end(struct survey *survey);

/* Leaves the node's victims in `chosen`. NULL if no node will do. */
struct node *survey_cheapest(struct survey *survey);
bool survey_finds_any(struct survey *survey);

static inline uint64_t survey_work_to_price(const struct node *node)
{
    return 20 + 10 * (uint64_t)node->attempt_count;
}
