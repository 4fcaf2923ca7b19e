#include "api/request/stats.h"

#include <assert.h>

static void free_route_stats(void *route)
{
    g_free(((struct route_stats *)route)->labels);
    g_free(route);
}

GHashTable *stats_create(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_route_stats);
}

/* Labels come from the route table and never from a request, so clients cannot add series. */
void stats_count(GHashTable *stats, const struct route *route, unsigned status, int64_t duration_us)
{
    assert(status >= STATS_STATUS_LEAST && status < STATS_STATUS_LEAST + STATS_STATUSES);
    struct route_stats *counted = g_hash_table_lookup(stats, route);
    if (!counted) {
        counted = g_new0(struct route_stats, 1);
        counted->labels = g_strdup_printf("method=\"%s\",route=\"%s\"", route ? route->method : "none",
                                          route ? route->pattern : "none");
        counted->duration.bounds_us = HISTOGRAM_WORK_BOUNDS_US;
        g_hash_table_insert(stats, (void *)route, counted);
    }
    counted->answers[status - STATS_STATUS_LEAST]++;
    histogram_add(&counted->duration, duration_us);
}
