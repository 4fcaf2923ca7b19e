/* The scribe: a process that copies a task's output from pipes into the files that its job names.
 *
 * A task that held such a file itself would empty it with `>/dev/stderr`, and tasks that share one would break into
 * each other's lines. So the task's first process opens the files, and passes them to its scribe in exchange for pipes.
 * The scribe writes whole lines. It has the task's account, so quotas hold, and a file server that hangs stalls only
 * it. It is none of the task's processes, and outlives them. */
#pragma once

#include "protocol/task_spec.h"

#include "base/error.h"

struct scribe {
    pid_t pid;           /* 0 if there is none */
    int fd;              /* a socket to it */
    int64_t deadline_ms; /* 0 until it has been told to finish */
};

/* `take_account` runs in the new process. The caller reaps that. */
bool scribe_start(struct scribe *scribe, const struct task_spec *spec, bool (*take_account)(const struct task_spec *),
                  struct error *error);
/* In the task's first process, so it makes only system calls. Puts pipes in place of the regular files that are its
 * stderr and, if `has_stdout`, its stdout. */
bool scribe_hand_over(int scribe_fd, bool has_stdout);
/* Once the task has no process left. False until the scribe has been reaped, or has been waited for long enough. */
bool scribe_finish(struct scribe *scribe, bool is_reaped, int64_t now_ms);
/* Then: 0, or the errno for which some of the output is missing. */
int scribe_take_failure(struct scribe *scribe);
