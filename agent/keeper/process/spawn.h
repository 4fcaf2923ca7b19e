/* vfork() that does not make its caller wait for the exec.
 *
 * vfork() copies no page tables, which doubles the rate of short tasks. But the thread that calls it stands still until
 * the child has loaded its program, and that may be on a file server that hangs. So a thread of the pool calls it, and
 * the caller waits only until the child exists. */
#pragma once

#include "agent/keeper/process/thread_pool.h"

#include <sys/types.h>

/* Starts a child that calls `run` on a copy of the `size` bytes at `argument`, and exits with what that returns. The
 * child shares the caller's memory, so it may change nothing but errno and its own stack, and what the argument points
 * to must last as long as it does. Returns its pid, or -1 if the caller is to use fork() instead. */
pid_t spawn_sharing_memory(struct thread_pool *threads, int (*run)(const void *argument), const void *argument,
                           size_t size);
