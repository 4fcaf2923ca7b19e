#include "api/routes/tables.h"

const struct route *const route_tables[] = {
    submit_routes, job_list_routes, job_routes, task_routes, node_routes, queue_routes, cluster_routes, NULL,
};
