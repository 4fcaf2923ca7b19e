/* Runs another program to its end, such as skopeo, and so is for a thread. The program never outlives the agent, and
 * gets none of its BERTH_ variables. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct tool_call {
    const char *const *arguments; /* ends with NULL */
    const char *directory;        /* or NULL */
    int cancel_fd;                /* once it is readable, the program is killed */
    int64_t patience_ms;          /* so it is if it writes next to nothing for this long; 0 for no limit */
};

/* Appends the standard output to `output`, which may be NULL. The message of a failure is the program's last line. */
bool tool_run(struct tool_call call, GString *output, struct error *error);
