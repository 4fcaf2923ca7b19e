/* What changes for an attempt while it runs: its time limit, and the signals that it is sent. protocol/task_update.h
 * tells how those reach its node.
 *
 * A new limit is in the job's record alone, however many of its attempts run. A signal is in the task's. */
#pragma once

#include "service/model/task/task.h"

/* What a node says of the last update that it took for an attempt. */
struct update_receipt {
    const char *id;
    int64_t time_limit_ms; /* NEVER: none */
    int64_t last_signal;   /* its number */
};

/* Has the node send the signal once to the first process of a live attempt, if it has one by then. The node must have
 * CAPABILITY_UPDATES. */
void attempt_signal(struct model *model, struct attempt *attempt, int signal);
struct task_update attempt_update(const struct attempt *attempt);

/* The node's started attempts of which it lacks an update, or NULL if there are none. It uses their `mark`. */
GPtrArray *update_find_outdated(struct model *model, const struct node *node, const struct update_receipt *receipts,
                                size_t receipt_count);

/* ---- Only for the model */

/* For when the job's time limit has changed. */
void update_follow_time_limit(struct model *model, struct job *job);
/* Gives a live attempt the signals of its record, and takes them. They may be NULL. */
void update_follow_signals(struct model *model, struct attempt *attempt, struct task_signals *signals);
/* For an attempt that is about to end: it keeps the limit that held, and needs its signals no more. */
void update_settle(struct attempt *attempt);
