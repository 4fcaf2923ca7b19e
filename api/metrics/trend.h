/* How many tasks waited and ran over the last hour, as this replica saw it. Kept in memory alone: Prometheus has the
 * long view. Belongs to the loop thread. */
#pragma once

#include "api/request/api.h"

enum { TREND_INTERVAL_MS = 5000, TREND_SAMPLES_MAX = 720 };

struct trend_sample {
    int64_t at_ms; /* on the wall clock */
    int64_t pending, running;
};

/* Takes a sample at each interval in which the replica is ready. */
struct trend *trend_create(struct api *api);
void trend_destroy(struct trend *trend);

/* Oldest first; NULL past the newest. */
const struct trend_sample *trend_sample(const struct trend *trend, size_t index);
