/* A `limit` constraint spreads a job: with a limit of 2 on `rack`, no rack may have more than two of its tasks.
 * Unlike the rules of rules.h, that depends on where the job's other tasks are, so a search carries the counts along
 * and adds each task that it plans. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/node/node.h"

/* How many tasks of one job are on the nodes with each value of the labels that it limits. */
struct spread;

/* Counts the job's live attempts. NULL, which admits every node, for a job without a `limit`. */
struct spread *spread_create(const struct job *job);
void spread_destroy(struct spread *spread);
void spread_count(struct spread *spread, const struct node *node, int64_t tasks);
/* How many more tasks the node may take. */
int64_t spread_headroom(const struct spread *spread, const struct node *node);

typedef struct spread spread_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spread_t, spread_destroy)
