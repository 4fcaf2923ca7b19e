/* What dependencies listen for: the end or the start of a job, or of one task. It is found by id and not through the
 * job, because a load meets jobs in any order. dependency.h keeps these in the model's `awaited`, each for as long as
 * an edge listens. */
#pragma once

#include "service/model/job/job.h"

struct awaited {
    struct id job;
    uint32_t task; /* NO_INDEX for the whole job */
    bool is_start;
    struct list edges, paired_edges;
    struct list to_check; /* it may have happened */
};
