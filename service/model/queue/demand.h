/* The demand for resources that no node offers, which tells whoever adds nodes what kind to add. Such a resource has
 * no kind (core/kinds.h), so it is counted by name, apart from a queue's other totals. */
#pragma once

#include "service/model/queue/queue.h"

/* What the subtree's ready tasks ask for of those resources: name to wide_amount. It has the first few by name, none of
 * which is among the `kinds`. Unref it. */
GTree *queue_unoffered_demand(const struct queue *queue, const struct resource_kinds *kinds);

/* ---- Only for the model */

/* `more` may be negative. */
void queue_add_unoffered_demand(struct queue *queue, const char *name, wide_amount more);
