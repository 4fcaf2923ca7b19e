/* The threads that do for the keeper's loop whatever may block.
 *
 * There is no queue. Work that hangs must hold up no other, so the pool grows whenever all its threads are busy, and it
 * is for the callers to limit how much they start. Only the loop's thread may call these functions. */
#pragma once

#include "base/error.h"

struct thread_pool;

/* Its threads inherit the signal mask of the loop's. */
struct thread_pool *thread_pool_new(void);
/* Waits for all work to return. */
void thread_pool_free(struct thread_pool *pool);

/* Calls `run` in an idle thread. Fails if there is none, and the system allows no more. */
bool thread_pool_run(struct thread_pool *pool, void (*run)(void *argument), void *argument, struct error *error);
