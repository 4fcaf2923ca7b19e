/* Only for the model: rolling updates. A review moves a service's tasks to where they should be: on the current
 * revision, off draining nodes, and within the count.
 *
 * A task is on the move from the order to stop until a later attempt has run for `healthy_after`. At most `batch`
 * tasks are on the move at once, for updates and drains together. Nothing else is remembered, so a new leader
 * carries on by looking at the tasks. */
#pragma once

#include "service/model/core/state.h"

/* Reviews the services that are due. */
void rollout_advance(struct model *model, size_t most_changes);
int64_t rollout_next_due_ms(const struct model *model);
