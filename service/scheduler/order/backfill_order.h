/* The order of backfill, which ignores queues and shares: shortest expected run first, and then as within a class.
 *
 * All classes begin in one sieve, the root's. A class that a limit refuses moves to the sieve of that limit's group, so
 * that a search can pass over all of those at once while the limit is full. Such a group is open while it has a class
 * that its limits may allow, and a search takes the best of what the open groups give. */
#pragma once

#include "service/scheduler/order/order.h"

/* Adds the class, or moves it to where its first job now puts it. */
void backfill_order_place(struct order *order, struct job_class *job_class);
void backfill_order_remove(struct job_class *job_class);
/* What the class needs has changed. */
void backfill_order_touch(struct order *order, struct job_class *job_class);
/* The group's limits may allow more than they did. */
void backfill_order_open(struct order *order, struct order_group *group);

struct backfill_search {
    const struct offers *offers;
    struct allowance *allowance;
    /* What the group's own limits leave. */
    void (*find_ceilings)(struct cluster *cluster, const struct order_group *group, struct skyline *ceilings);
    /* Whether the class's first job can backfill. If a limit is why not, sets `limited` to its group. */
    bool (*probe)(struct order *order, struct job_class *job_class, struct order_group **limited, void *context);
    void *context;
};

/* The first class that the probe accepts. NULL if there is none, or the allowance is spent. */
struct job_class *backfill_order_next(struct order *order, const struct backfill_search *search);
