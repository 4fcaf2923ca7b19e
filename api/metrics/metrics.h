/* What a replica counts and times apart from its requests: placements, evictions, rounds and commits. */
#pragma once

#include "base/histogram.h"
#include "service/model/model.h"
#include "service/replica/replica.h"

struct metrics {
    struct histogram waiting, round, commit;
    struct model_counters dropped; /* of the models before this one */

    const struct replica *replica;
    const struct model *model; /* NULL between models */
    struct model_observer observer;
};

void metrics_init(struct metrics *metrics);

/* Follows the replica's model from its loading until it is dropped. Counters outlast it. */
void metrics_observe(struct metrics *metrics, const struct replica *replica);
void metrics_forget_model(struct metrics *metrics);

void metrics_time(struct metrics *metrics, enum replica_timing timing, int64_t duration_us);
/* Since the process started. */
struct model_counters metrics_decisions(const struct metrics *metrics);
