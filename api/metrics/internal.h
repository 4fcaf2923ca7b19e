/* What is counted, for the table that writes it out. */
#pragma once

#include "api/metrics/metrics.h"
#include "base/histogram.h"

enum { METRICS_STATUS_LEAST = 200, METRICS_STATUSES = 400 };

struct route_metrics {
    char *labels;
    struct histogram duration;
    uint64_t answers[METRICS_STATUSES];
};

struct metrics {
    GHashTable *routes; /* route to route_metrics */
    struct histogram waiting, round, commit;
    struct model_counters dropped; /* of the models before this one */

    const struct replica *replica;
    const struct model *model; /* NULL between models */
    struct model_observer observer;
};

/* Since the process started. */
struct model_counters metrics_decisions(const struct metrics *metrics);
