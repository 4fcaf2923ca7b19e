/* Brings new predictions to the jobs that they concern.
 *
 * The scheduler notes a prediction for each job: in the key of its class while it waits, and with its run while it has
 * live tasks. The end of one task may change those of all its user's jobs, of which there can be any number. So each
 * end pays for a look at a few of them, in turn, until all have been seen. The notes of a user with no more jobs than
 * that are always right, and those of others lag.
 *
 * That is safe. Whether a task may backfill is judged by its prediction as it stands (view.h), so a stale note can
 * only put off its turn, or make a holder's start a worse guess. */
#pragma once

#include "service/model/user/quota.h"
#include "service/scheduler/order/order.h"

/* Of a user's waiting jobs in one leaf, and as many of their running ones. */
enum { REPREDICTED_PER_END = 64 };

/* After any change to the job. */
void repredict_follow_job(struct order *order, struct job *job);
void repredict_note_end(struct order *order, const struct attempt *attempt);
void repredict_note_habits(struct order *order, const struct quota *quota);

/* Looks at what has been paid for of one user's jobs. False if there was nothing. */
bool repredict_next(struct order *order);
