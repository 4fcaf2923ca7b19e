/* How many requests each route has answered, and how fast. api/metrics/ writes these out. */
#pragma once

#include "api/handler/route.h"
#include "base/histogram.h"

enum { STATS_STATUS_LEAST = 100, STATS_STATUSES = 500 };

struct route_stats {
    char *labels; /* the method and the pattern, as Prometheus writes labels */
    struct histogram duration;
    uint64_t answers[STATS_STATUSES]; /* by status, from STATS_STATUS_LEAST */
};

/* An empty table from route to struct route_stats. */
GHashTable *stats_create(void);
/* `route` is NULL when the request had none. */
void stats_count(GHashTable *stats, const struct route *route, unsigned status, int64_t duration_us);
