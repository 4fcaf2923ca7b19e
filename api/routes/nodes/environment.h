/* The variables of a task: all but those that its node adds, such as HOME, TMPDIR and BERTH_GANG_HOSTFILE.
 *
 * They come from five sources, and the first that has a name gives its value:
 *
 *     1. facts of the attempt that nothing may change, such as BERTH_JOB_ID and CUDA_VISIBLE_DEVICES
 *     2. the job's `env`
 *     3. facts of the attempt that the submitting shell cannot have known, such as PWD
 *     4. the job's `inherited_env`, less what does not travel (protocol/variables.h)
 *     5. defaults, such as OMP_NUM_THREADS
 */
#pragma once

#include "api/routes/nodes/gang_members.h"
#include "protocol/task_spec.h"
#include "service/model/task/task.h"

/* Fills the spec's empty `environment`, for a live attempt, and its attempt_details(). `gang` is NULL unless it is in
 * one. */
void environment_fill(struct task_spec *spec, const struct attempt *attempt, const struct job_details *details,
                      const struct gang_members *gang);

/* How many ranks a member of an MPI job takes: one for each whole GPU, or else for each core. */
int64_t environment_mpi_slots(const struct attempt *attempt);
