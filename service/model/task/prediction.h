/* Learned run times. A task is expected to run as long as the tasks most like it have (user/habit.h). Those are its own
 * array's if any has ended. Otherwise they are its user's that match best: a name counts most, then a time limit, then
 * a size. Run times spread over orders of magnitude, so means across jobs are geometric. They favour recent tasks.
 *
 * Predictions follow from stored habits alone, so every replica has the same. None is above the time limit, and nothing
 * is ever stopped for one. */
#pragma once

#include "service/model/task/task.h"

/* How long a task of the job is expected to run, or NEVER if nothing is known. */
int64_t prediction_run_ms(const struct job *job);
/* Differs, all but certainly, once the job has changed in a way that matters to its prediction. */
uint32_t prediction_fingerprint(const struct job *job);

/* The run time that the scheduler goes by, or NEVER if it must go by the time limit. It does not rely on a prediction
 * from unlike tasks. Nor is it less than the user's recent overrun, so a user who teaches Berth a short time and then
 * runs long gets ahead only once. It is rounded up, so that few values occur. */
int64_t prediction_relied_on_ms(const struct job *job);

/* When a live attempt that was predicted to run so long is expected to end. Each time that it outlives its prediction,
 * that doubles, until it reaches attempt_ends_by_ms(). */
int64_t prediction_attempt_end_ms(const struct attempt *attempt, int64_t run_ms, int64_t now_ms);
/* When a running job's last task is expected to end, if as many go on running at once; or NEVER. */
int64_t prediction_job_end_ms(const struct job *job, int64_t now_ms);

/* For an attempt that has just been placed ahead of others. */
void prediction_note_reliance(struct attempt *attempt);

/* ---- Only for the model */

/* For an attempt that has just ended. */
void prediction_learn(struct model *model, const struct attempt *attempt);
