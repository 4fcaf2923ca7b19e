/* Deleting a queue, which also concerns the jobs in it. queue/queue.h creates and changes queues. */
#pragma once

#include "service/model/queue/queue.h"

/* Fails for the root, and for a queue that has children or unfinished jobs. */
bool queue_delete(struct model *model, struct queue *queue, struct error *error);

/* ---- Only for the model */

/* Takes the subtree out of the tree, without checks. Notes no change. */
void queue_remove(struct model *model, struct queue *queue);
