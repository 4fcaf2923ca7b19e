/* Only for the model: dependencies with `each`, by which task N of a job waits for task N of another, as with Slurm's
 * `aftercorr`. A task whose index the other job lacks waits for all of that job.
 *
 * A waiting task has no object, and gets none by being decided: it becomes cleared to run, or dropped, which reads as
 * cancelled. Both are bits in its job's `struct pairing`, and every replica works them out from what it knows to be
 * final about the awaited tasks: an end in a task's record, a rerun's skip, or a drop, so that drops run down a chain.
 *
 * That the rest of a cancelled job is cancelled is not of that kind, because a job's record is applied before those of
 * its tasks. So once an awaited job has ended, the leader settles the dependency: it decides what is left, and writes
 * the waiting job's record with the drops in it. From then on that dependency is met for every task that was not
 * dropped, and the awaited job may be purged. */
#pragma once

#include "service/model/job/dependency.h"

/* For a new job that has its dependencies, indices and skips. Does nothing unless a dependency has `each`. */
void pairing_attach(struct model *model, struct job *job);
/* Call it when the task gets an object, which speaks for it from then on. */
void pairing_forget(struct job *job, uint32_t index);

/* Decide the tasks that wait for one that has ended: the first on the leader, the second for a record. */
void pairing_note_end(struct model *model, struct job *job, uint32_t index);
void pairing_follow_end(struct model *model, struct job *job, uint32_t index);
/* On the leader: settles the job's dependencies on jobs that have ended. */
void pairing_settle(struct model *model, struct job *job);
/* After a load, which meets jobs in any order: decides all of the job's tasks that can be. */
void pairing_catch_up(struct model *model, struct job *job);

/* One field of the job's record, which may be absent. It is applied after the dependencies, and before a refresh. */
void pairing_encode(GString *out, unsigned tag, const struct job *job);
bool pairing_apply(struct model *model, struct job *job, struct bytes encoded);
