/* Long searches, a slice at a time. Any number of classes may wait, so nothing may look at all of them in one step.
 * Each call here returns once it has done a slice of work, and the next call goes on from there, however the jobs
 * and queues have changed in between.
 *
 * A walk needs no cursor for that: the classes that it has refused are no longer active. A sweep goes through the
 * leaves by name, and moves each class that it visits to the end of its leaf's list. Those that it has yet to see
 * are thus always at the front, and it need only remember how many there were. It sees every class that lasts from
 * its start to its end, and may see one twice. */
#pragma once

#include "service/scheduler/order/order.h"

enum { SLICE_WORK = 50000 };

/* Like order_next(), with the class in `found`. False if the slice ended before the walk did. */
bool slices_walk(struct order *order, enum order_pass pass, order_probe *probe, void *context,
                 struct job_class **found);

/* Zeroed, it is at its start; and so it is again after its end. */
struct sweep {
    char *leaf_path;
    uint32_t classes_left; /* in that leaf */
};

enum sweep_move { SWEEP_NEXT_CLASS, SWEEP_SAME_CLASS, SWEEP_NEXT_LEAF };

/* Neither function may open or close a class. */
struct sweep_visitor {
    /* Asked of each leaf in which jobs wait, and again whenever a slice begins there. */
    bool (*wants)(struct order *order, const struct queue *leaf, void *context);
    enum sweep_move (*visit)(struct order *order, struct job_class *job_class, void *context);
};

/* False if the slice ended before the sweep did. */
bool slices_sweep(struct order *order, struct sweep *sweep, const struct sweep_visitor *visitor, void *context);
void slices_end_sweep(struct sweep *sweep);
