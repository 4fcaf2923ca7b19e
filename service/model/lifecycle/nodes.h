/* Taking nodes out of service and back in. A node that stops taking tasks loses its reservations, and one that
 * drains has its services moved and, at the deadline, its other tasks stopped. heartbeat.h has a node's arrival and
 * its loss. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"

/* It takes no new tasks, and keeps those that it has. */
void node_cordon(struct model *model, struct node *node);
/* Ends a drain too, planned or begun, and a rest. */
void node_uncordon(struct model *model, struct node *node);
/* Services move off it, a batch at a time. What still runs after `deadline_ms` from now is stopped. With NEVER, the
 * node keeps any deadline that it has. */
void node_drain(struct model *model, struct node *node, int64_t deadline_ms);
/* The same from `at_ms` on, in place of any earlier plan. Until then it takes only tasks that will have ended. A node
 * that is draining already goes on, to the earlier of the deadlines. */
void node_plan_drain(struct model *model, struct node *node, int64_t at_ms, int64_t deadline_ms);
/* Copies from `wanted` the fields that may change. */
void node_update(struct model *model, struct node *node, const struct node *wanted);
/* Fails while it has live attempts. */
bool node_delete(struct model *model, struct node *node, struct error *error);

/* ---- Only for the model */

/* Follows node_uncount() on any replica: counts the node again, and has the services on a draining one reviewed. */
void node_recount(struct model *model, struct node *node);
/* Follows node_uncount() on the leader: does that, notes the change, and ends the reservations that it voids. */
void node_finish_change(struct model *model, struct node *node);
/* Counts a launch that failed or succeeded. Several failures in a row start a rest. */
void node_count_launch(struct model *model, struct node *node, const struct task_status *outcome);
/* Frees a node that has no live attempt. Notes no change. */
void node_remove(struct model *model, struct node *node);

void node_end_rests(struct model *model);
void node_enforce_drains(struct model *model, size_t most_changes);
int64_t node_next_due_ms(const struct model *model);
