/* The plan of evictions for one job. Each task gets the node whose victims cost least (node_ranking.h), and the victims
 * that then prove needless are taken out again (reprieve.h). */
#pragma once

#include "service/scheduler/placement/plan.h"
#include "service/scheduler/preemption/node_ranking.h"

struct eviction {
    struct plan *plan;
    struct job *job;
    struct spread *spread;
    uint32_t wanted;   /* tasks; a gang gets all of them or none */
    size_t most_steps; /* it stops early once it has added so many, or has taken long */

    /* What every plan of the first task or gang begins with. */
    guint first; /* step of the plan */
    struct victim_search search;
};

/* False if the job can evict nobody, wherever it looks. Call eviction_end() either way. Fair shares must be current. */
bool eviction_begin(struct eviction *eviction);
void eviction_end(struct eviction *eviction);

/* Adds evictions and claims to the plan, and counts the claims into the spread. Returns how many tasks it served. It
 * may be abandoned and made again, within another confinement of the spread. */
uint32_t eviction_plan(const struct eviction *eviction);
/* Drops all that it has added. */
void eviction_abandon(const struct eviction *eviction);
/* What its victims cost together. */
struct victim_cost eviction_cost(const struct eviction *eviction);
