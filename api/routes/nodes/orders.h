/* The answer to a heartbeat. */
#pragma once

#include "api/handler/call.h"
#include "service/model/lifecycle/heartbeat.h"

/* {"start", "gangs" if it starts any, "update" if any, "stop", "interval", "cluster"}, from the result of
 * heartbeat_orders(). */
cJSON *orders_json(const struct call *call, const struct orders *orders);
