/* The worker pool. When scheduling takes more than one round, one worker at a time runs a round while the loop waits.
 * The others share the large searches of any round. */
#pragma once

#include "service/scheduler/scheduler.h"

struct worker_pool;

struct worker_pool *workers_create(unsigned workers);
/* Accepts NULL. */
void workers_destroy(struct worker_pool *pool);

/* Calls work(argument, 0) on a worker, and returns when that has. */
void workers_run(struct worker_pool *pool, void (*work)(void *argument, unsigned part), void *argument);
struct search_workers workers_for_search(struct worker_pool *pool);
