/* What a scheduler is made of. Only the driver (scheduler.c and observe.c) sees it; each part below is handed the
 * cluster or the order. All of it is derived from the model. */
#pragma once

#include "service/scheduler/order/order.h"

struct scheduler {
    struct cluster cluster;
    struct order order;
    struct model_observer observer;

    /* Set by the first round. After it, only rounds refresh the request histogram, so a dry run or a why cannot change
     * later placements. */
    bool has_led;
    bool changed; /* since the last round */

    /* The cycle that ends reservations, evicts and reserves. */
    enum { CYCLE_IDLE, CYCLE_EVICTING, CYCLE_OVERDUE, CYCLE_RESERVING } cycle;
    bool cycle_wanted;           /* something has changed since the last one began */
    uint64_t cycle_work;         /* spent on the current one */
    int64_t cycle_allowed_at_ms; /* the end of the pause that the last one earned */
    int64_t next_cycle_ms;       /* when time alone calls for one */
};
