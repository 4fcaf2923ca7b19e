/* Turns the server's order to start an attempt into the keeper's. */
#pragma once

#include "agent/accounts/accounts.h"
#include "protocol/task_spec.h"

#include <cJSON.h>

/* `json` must have a good `id`. Whatever else stands in the way, here or below, becomes the order's refusal. */
struct task_spec *start_order_read(const cJSON *json, int64_t log_cap_bytes);
/* Completes it with the account of its user, who has been through accounts_prepare(). */
void start_order_set_account(struct task_spec *spec, const struct accounts *accounts, const char *user);
