/* vfork() that does not make its caller wait for the exec.
 *
 * vfork() copies no page tables, which doubles the rate of short tasks. But the thread that calls it stands still until
 * the child has loaded its program, and that may be on a file server that hangs. So a few threads take turns at it, and
 * the caller waits only until the child exists. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct spawner;

/* Its threads are started on demand, and inherit the signal mask of spawner_start()'s caller. */
struct spawner *spawner_new(void);
/* For when every child has run its program, or ended. */
void spawner_free(struct spawner *spawner);

/* Starts a child that calls `run` on a copy of the `size` bytes at `argument`, and exits with what that returns. The
 * child shares the caller's memory, so it may change nothing but errno and its own stack, and what the argument points
 * to must last as long as it does. Returns its pid, or -1 if it cannot: every thread may be waiting for a child. */
pid_t spawner_start(struct spawner *spawner, int (*run)(const void *argument), const void *argument, size_t size);
