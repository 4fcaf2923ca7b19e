/* The Capacity Scheduler's arithmetic: capacities, which are relative to a parent and to siblings, as Berth's. */
#pragma once

#include "cli/yarn/bounds.h"

/* One of the children of a queue. */
struct sibling {
    cJSON *queue;
    const struct yarn_property *origin; /* of its capacity, or NULL */
    struct yarn_quantities capacity;    /* as it is written */
};

/* `capacity` with each percentage and weight replaced by that part of `parent`. `siblings`, of struct sibling, are
 * those that a weight is compared with; it may be NULL where there are no weights. */
struct yarn_quantities shares_resolve(const struct yarn_quantities *capacity, const struct yarn_quantities *parent,
                                      const GArray *siblings);
/* Sets each sibling's `weight`. `list` is the property that names them. */
void shares_put_weights(struct import_result *result, const GArray *siblings, const struct yarn_property *list);
/* The sum of the capacities, if each is one percentage; otherwise negative. */
double shares_total_percent(const GArray *siblings);
