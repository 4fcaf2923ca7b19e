/* Turns the server's order to start an attempt into the keeper's. */
#pragma once

#include "agent/accounts.h"
#include "agent/protocol/order.h"

#include <cJSON.h>

/* `json` must have a good `id`. Whatever else stands in the way becomes the order's refusal. */
struct order *start_order_read(const cJSON *json, struct accounts *accounts, int64_t log_cap_bytes);
