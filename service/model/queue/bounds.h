/* A queue's `min` and `max` as amounts. They may be set as percentages of the cluster, so they move whenever a node
 * comes or goes. They are worked out when a reader asks, not at each such change. */
#pragma once

#include "service/model/queue/queue.h"

/* Brings `min`, `max` and `user_max` of every queue up to date. Cheap when nothing has changed. */
void queue_bounds_refresh(struct model *model);

/* The kinds that the queue's own `min` names above 0. */
resource_set queue_min_named(const struct queue *queue);

/* Whether a `min` that names these kinds can cover a task that asks for those. */
bool queue_min_suits(resource_set named, resource_set asked);
