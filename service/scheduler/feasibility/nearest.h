/* The choice of domains (domains.h) for a job's tasks: the fewest that hold them, and of those the tightest, which
 * leaves the roomy ones to larger jobs.
 *
 * The levels are taken from the outside in. If one value of a level holds all the tasks, each such value is tried, and
 * the one wins that needs the fewest values further in, and then has the least room. Otherwise `same` fails, and `near`
 * takes as many values as the largest would need. Each of them is the smallest with which the rest still suffice.
 *
 * Tasks that are not a gang's go one at a time, and no lack of room for the later ones holds up the next. That goes to
 * a value that the job uses already, or else to the largest of those that a gang of them all would get. */
#pragma once

#include "service/scheduler/feasibility/domains.h"

struct nearest_search {
    struct spread *spread;
    struct levels levels;
    bool is_gang;
};

/* The sites on which to place the gang or the next task, of `wanted` in all. NULL if there are none. Where
 * it opens several values for the tasks to come, the spread counts them as in use from then on. */
struct domain *nearest_choose(const struct nearest_search *search, const struct domain *whole, int64_t wanted);
