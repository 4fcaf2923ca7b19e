/* Shell for tasks to run, and ways to see what they did. All that is returned lasts as long as the test. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Shell that waits until gate_open() or the end of the test, and for two minutes at most. It holds no quotes. */
const char *gate_wait(void);
void gate_open(void);

/* Waits until a task has written a line to the file `name` in the test's folder, and returns the number on it. */
pid_t pid_written_to(const char *name);
/* A zombie is not. */
bool pid_is_alive(pid_t pid);
