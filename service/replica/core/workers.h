/* The worker pool. One worker at a time runs a scheduling round while the loop waits, and the others share that
 * round's large searches. */
#pragma once

#include "service/scheduler/scheduler.h"

struct pool;

struct pool *pool_create(unsigned workers);
/* Accepts NULL. */
void pool_destroy(struct pool *pool);

/* Calls work(argument, 0) on a worker, and returns when that has. */
void pool_run(struct pool *pool, void (*work)(void *argument, unsigned part), void *argument);
struct search_workers pool_workers(struct pool *pool);
