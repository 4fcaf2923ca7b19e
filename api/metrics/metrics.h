/* What a replica counts and times, and all of it as Prometheus text. */
#pragma once

#include "api/request/api.h"
#include "service/replica/replica.h"

struct metrics *metrics_create(void);
/* Accepts NULL. */
void metrics_destroy(struct metrics *metrics);

/* Follows the replica's model from its loading until it is dropped. Counters outlast it. */
void metrics_observe(struct metrics *metrics, const struct replica *replica);
void metrics_forget_model(struct metrics *metrics);

/* `route` is NULL when the request had none. */
void metrics_count_request(struct metrics *metrics, const struct route *route, unsigned status, int64_t duration_us);
void metrics_time(struct metrics *metrics, enum replica_timing timing, int64_t duration_us);

void metrics_write(const struct api *api, GString *out);
