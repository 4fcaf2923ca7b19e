/* Services: jobs whose tasks are restarted whenever they end, and which can be scaled and changed while they run.
 *
 * A service's command, environment and resources make a revision. The job itself holds the current one, which every
 * new attempt gets; an attempt keeps its own until it is replaced. A change only makes a new revision current.
 * rollout.h then replaces the outdated attempts a batch at a time, and calls the revision stable once all of them
 * have proved healthy. If the current revision fails before that, the stable one becomes current again: a rollback. */
#pragma once

#include "service/model/job/spec.h"
#include "service/model/task/task.h"

/* For an unfinished service. Takes the spec's resources, constraints and details, and does nothing if all is as it was.
 * Only the resources, the command and the environment may differ from the job's. */
void service_change(struct model *model, struct job *job, const struct job_spec *spec);
/* How many live attempts run another revision than the current. */
uint32_t service_count_outdated(const struct job *job);

/* ---- Only for the model */

/* For an attempt of any job that has failed by its own fault: rolls back the change, if any, that this speaks against.
 */
void revision_roll_back_if_at_fault(struct model *model, const struct attempt *attempt);
/* Drops the earlier revisions that are neither stable nor run by a live attempt. */
void revision_forget_unused(struct model *model, struct service *service);
