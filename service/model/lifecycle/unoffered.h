/* Only for the model: keeps jobs' requests in step with the kinds of resource that the cluster has.
 *
 * A request holds a resource by its kind if a node offers it or a queue names it, and otherwise by its name
 * (job/request.h). Whenever the nodes or queues may have changed that, the leader walks the jobs, over as many
 * commits as it takes, and rewrites the requests that are out of step. A walk that is done in one go has seen every
 * job, so it frees the kinds that nothing uses; one that was interrupted is followed by another. */
#pragma once

#include "service/model/core/state.h"

void unoffered_advance(struct model *model, size_t most_changes);
