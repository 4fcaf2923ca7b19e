/* What a task's process does between fork and exec. It starts a session of its own, enters the attempt's confinement,
 * changes to the task's account, enters its image if it has one, and runs its program. It also becomes the subreaper of
 * its descendants, so that no orphan of theirs reaches the keeper while it lives.
 *
 * The keeper does not wait for any of this, as the task's `cwd`, `output` or program may be on a file server that
 * hangs. A child that fails writes which step it was into a pipe, and exits. */
#pragma once

#include "agent/keeper/confinement/confinement.h"
#include "agent/keeper/image/view.h"
#include "agent/keeper/process/thread_pool.h"

/* Where a script is also open, for a task that cannot reach it by its path. */
#define CHILD_SCRIPT_PATH "/proc/self/fd/3"

/* The exit codes of a task that could not start, as a shell has them. */
enum { CHILD_CANNOT_RUN = 126, CHILD_NOT_FOUND = 127 };

/* What all children are started with. */
struct launcher;

/* Standard input, output and errors that come from a client, with -1 for each that is as usual. A terminal is given as
 * the input alone. It is then all three, and the session's own. */
struct child_streams {
    int fds[3];
    bool is_terminal;
};

#define CHILD_NO_STREAMS ((struct child_streams){{-1, -1, -1}})

void child_streams_close(struct child_streams *streams);

/* A process to be started. A descriptor that is not wanted is -1. */
struct child {
    const struct launcher *launcher;
    const struct task_spec *spec;
    const struct confinement *confinement;
    const struct image_view *view; /* or NULL */
    char **arguments;
    const char *directory; /* entered before the account is changed; the spec's `cwd` is entered after */
    bool opens_files;      /* those of its spec, as the account */
    int stdout_fd, stderr_fd, script_fd, scribe_fd;
    struct child_streams streams;
    bool may_share_memory; /* all that this points to lasts until the process is reaped, which allows a faster start */
};

/* Why a process ended before its program ran. */
struct child_failure {
    pid_t pid;
    unsigned step;
    int error_number;
};

/* Borrows `threads`. Raises the keeper's limit on open files. */
struct launcher *launcher_new(struct thread_pool *threads, struct error *error);
void launcher_free(struct launcher *launcher);
/* Takes the next failure. A child's is there by the time that it can be reaped. */
bool launcher_next_failure(const struct launcher *launcher, struct child_failure *failure);

/* Returns the pid, or -1. */
pid_t child_start(const struct child *child, struct error *error);

/* For a forked process: takes on the task's account for good. It makes only system calls. */
bool child_take_account(const struct task_spec *spec);

/* Whether the node is at fault, rather than the job. */
bool child_failure_is_of_node(const struct child_failure *failure);
/* Free it. */
char *child_failure_describe(const struct child_failure *failure, const struct task_spec *spec, const char *program);
