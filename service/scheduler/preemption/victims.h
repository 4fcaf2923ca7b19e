/* The victim search: the cheapest set of running tasks whose eviction makes room on one node, and under the job's
 * limits.
 *
 * The best set is as hard to find as a knapsack's, so the search is greedy. It evicts on paper, cheapest first,
 * until the task fits, and then puts back each victim that was not needed after all. It tries again with the most
 * useful first, which often takes fewer, and keeps the better result. It changes nothing, so threads may search
 * different nodes at once. */
#pragma once

#include "service/scheduler/limits/limits.h"
#include "service/scheduler/preemption/grounds.h"

/* A task, or a whole gang. */
struct victim {
    struct attempt *attempt;
    uint32_t tasks;
    int32_t priority;
    double work;       /* core-milliseconds that would be lost */
    double usefulness; /* scratch */
    enum eviction_ground ground;
};

/* Compared in this order. No victim at all costs least. */
struct victim_cost {
    int64_t top_priority;
    uint32_t tasks;
    double work;
};

static inline double victim_work(int64_t ran_ms, int64_t cpu)
{
    return (double)MAX(ran_ms, 0) * (double)cpu / 1000;
}

struct victim victim_of(struct attempt *attempt, int64_t now_ms);
struct victim_cost victims_cost(const GArray *victims);
bool victim_cost_below(const struct victim_cost *one, const struct victim_cost *other);

/* What is the same on every node. It points into itself, so it cannot be copied. */
struct victim_search {
    struct cluster *cluster;
    const struct job *job;
    uint32_t tasks;    /* that the limits must have room for */
    uint32_t together; /* that the node must have room for: 1, unless the caller raises it */
    struct grounds grounds;
    struct limits limits;
    uint32_t short_limits;    /* a bit for each that lacks room */
    bool limits_keep_holders; /* a limit has room only at the cost of a reservation holder that there is no ground
                                 against */
    GArray *relief;           /* victims, anywhere, that would make room under the short limits */
};

/* A bit for each limit that lacks room for so many more tasks. */
uint32_t victims_short_limits(const struct limits *limits, const struct request *request, uint32_t tasks);

/* False if the job has no ground, or if no evictions could get it under its limits. Call victim_search_end() either
 * way. `relief` is NULL, or that of a search for the same tasks with nothing planned in between: to find it takes a
 * look at every task under the limits. */
bool victim_search_begin(struct victim_search *search, struct cluster *cluster, struct grounds grounds, uint32_t tasks,
                         GArray *relief);
void victim_search_end(struct victim_search *search);

/* Sets `chosen` to victims of which each is needed, in an order in which each has a ground. There are none where the
 * room is free or being vacated. `scratch` is another array of victims. */
bool victims_choose(const struct victim_search *search, const struct node *node, GArray *chosen, GArray *scratch,
                    struct victim_cost *cost);

/* Whether the node, once all that is vacating has gone, holds its preemption reservations and so many more tasks, in
 * the kinds that those ask for. */
bool victims_suffice_on(const struct node *node, const struct request *request, uint32_t more_tasks);
