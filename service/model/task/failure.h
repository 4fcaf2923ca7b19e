/* Whose fault the end of an attempt was, and how long its task then waits.
 *
 * Only a task's own failures use up its `retries`, and each doubles its backoff. A failed launch is blamed on the
 * node and a loss on nobody, until the task has met the same on so many different nodes that it must be the cause.
 * An outage is a failed launch that the node itself says is not the task's doing, and it is never blamed on the
 * task. An end that the job's `requeue_on` names, or that its user ordered, is nobody's fault. */
#pragma once

#include "service/model/task/task.h"

/* Whether an attempt that has ended failed, by its own fault or its node's, rather than being stopped or lost. */
bool attempt_has_failed(const struct attempt *attempt);
/* Until when the task must stay away from the nodes where it failed to launch; 0 if there are none. */
int64_t task_avoids_nodes_until_ms(const struct task *task);

/* ---- Only for the model */

enum fault {
    FAULT_NONE, /* it succeeded */
    FAULT_OWN,
    FAULT_NODE,
    FAULT_INTERRUPTED,  /* the cluster stopped it or lost it */
    FAULT_OTHER_MEMBER, /* of its gang */
    FAULT_REQUEUED,
};

/* Each is for an attempt that has ended. */
enum fault failure_find_fault(const struct attempt *attempt);
/* Its task's count of failures once this attempt is among them. A service that had run steadily starts afresh. */
uint32_t failure_count(const struct attempt *failed);
/* The end of the backoff after so many failures; 0 for none. */
int64_t failure_retry_at_ms(const struct model *model, uint32_t failures, const struct attempt *failed);
bool failure_is_outage(const struct attempt *attempt);
/* The same after an outage or a requeue; 0 for at once, and for an attempt that ended otherwise. */
int64_t failure_pause_until_ms(const struct model *model, const struct attempt *newest);
