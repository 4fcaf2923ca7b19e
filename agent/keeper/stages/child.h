/* Starts one process for an attempt: in a session of its own, in the attempt's cgroup, under its account, and as the
 * subreaper of its descendants, so that none of them reaches the keeper while it lives. */
#pragma once

#include "base/error.h"
#include "protocol/task_spec.h"

/* Where a script is also open, for an account that cannot reach it by its path. */
#define LAUNCH_SCRIPT_PATH "/proc/self/fd/3"

/* The exit codes of a task that could not start, as a shell has them. */
enum { LAUNCH_CANNOT_RUN = 126, LAUNCH_NOT_FOUND = 127 };

/* A descriptor that is not wanted is -1. */
struct launch {
    const struct task_spec *spec;
    char **arguments;
    const char *directory; /* entered before the account is changed; the order's `cwd` is entered after */
    const char *output;    /* a file for both streams, opened as the account */
    int stdout_fd, stderr_fd;
    int cgroup_fd, script_fd;
    bool may_share_memory; /* all that this points to lasts until the process is reaped, which allows a faster start */
};

/* Why a process ended before its program ran. */
struct launch_failure {
    pid_t pid;
    int step, error_number;
};

struct launcher;

/* Raises the keeper's limit on open files. Tasks get the old one. */
struct launcher *launcher_new(struct error *error);
void launcher_free(struct launcher *launcher);

/* Returns the pid, or -1. It does not wait for the process, whose `cwd`, `output` or program may hang. */
pid_t launcher_start(struct launcher *launcher, const struct launch *launch, struct error *error);
/* Takes the next failure. A process tells of its own before it exits, with 127 if its program is missing, else 126. */
bool launcher_next_failure(struct launcher *launcher, struct launch_failure *failure);

/* Whether the node is at fault, rather than the job. */
bool launch_failure_is_of_node(const struct launch_failure *failure);
/* Free it. */
char *launch_failure_describe(const struct launch_failure *failure, const struct task_spec *spec, const char *program);
