/* The worker pool. When scheduling takes more than one round, the first worker runs each further one while the loop
 * waits. The others share the large searches of any round. */
#pragma once

#include "base/error.h"
#include "service/scheduler/scheduler.h"

struct worker_pool;

/* At least one. */
struct worker_pool *workers_create(unsigned workers, struct error *error);
/* Accepts NULL. */
void workers_destroy(struct worker_pool *pool);

/* Calls work(argument, 0) on a worker, and returns when that has. */
void workers_run(struct worker_pool *pool, void (*work)(void *argument, unsigned part), void *argument);
struct search_workers workers_for_search(struct worker_pool *pool);
