/* What a scheduler is made of. Only the driver (scheduler.c and observe.c) sees it; each part below is handed the
 * cluster or the order. All of it is derived from the model. */
#pragma once

#include "service/scheduler/cycle.h"

struct scheduler {
    struct cluster cluster;
    struct order order;
    struct cycle cycle;
    struct model_observer observer;

    /* Set by the first round. After it, only rounds refresh the request histogram, so a dry run or a why cannot change
     * later placements. */
    bool has_led;
    bool changed; /* since the last round */
};
