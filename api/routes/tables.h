/* The table of each file of routes. */
#pragma once

#include "api/handler/route.h"

extern const struct route submit_routes[];
extern const struct route job_list_routes[];
extern const struct route job_routes[];
extern const struct route job_change_routes[];
extern const struct route task_routes[];
extern const struct route node_routes[];
extern const struct route queue_routes[];
extern const struct route schedule_routes[];
extern const struct route usage_routes[];
extern const struct route cluster_routes[];
extern const struct route heartbeat_routes[];
extern const struct route log_routes[];
extern const struct route log_upload_routes[];
extern const struct route event_routes[];
extern const struct route token_routes[];
extern const struct route backup_routes[];
extern const struct route health_routes[];
extern const struct route dashboard_routes[];
extern const struct route openapi_routes[];
