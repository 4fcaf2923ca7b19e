#include "api/routes/tables.h"

/* They are searched in this order, so the busiest come first. */
#define TABLES                                                                                                 \
    heartbeat_routes, submit_routes, job_list_routes, job_routes, task_routes, job_change_routes, node_routes, \
        queue_routes, cluster_routes, log_routes, stream_routes, upload_routes, schedule_routes, usage_routes, \
        token_routes, hook_routes, backup_routes, health_routes, stats_routes, map_routes, pipeline_routes,    \
        step_routes, timeline_routes, summary_routes, dashboard_routes, openapi_routes

typedef const struct route route_table[];
extern route_table TABLES;

const struct route *const route_tables[] = {TABLES, NULL};
