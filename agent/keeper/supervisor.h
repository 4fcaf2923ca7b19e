/* Takes the node's attempts from their orders to their outcomes, and is the one parent of all the keeper's children.
 *
 * Two rules hold. No process is started before the journal has its attempt on disk, so nothing runs twice. No attempt
 * ends while a process of it is left, so its resources are truly free when the server hears of it. */
#pragma once

#include "agent/keeper/data/attempt_table.h"
#include "protocol/task_spec.h"

struct supervisor_listener {
    void (*on_ended)(void *context, const struct attempt_record *record);
    /* Once for each supervisor_watch(), at the attempt's next output or its end. */
    void (*on_output)(void *context, const struct attempt_record *record);
    void *context;
};

struct supervisor;

/* Ends, as lost, the attempts that a former keeper left live. `cgroup` is a subtree to use, or NULL. */
struct supervisor *supervisor_new(struct attempt_table *attempts, const char *cgroup,
                                  struct supervisor_listener listener, struct error *error);
void supervisor_free(struct supervisor *supervisor);

/* Takes the order, for an attempt that is not in the table. */
void supervisor_start(struct supervisor *supervisor, struct task_spec *spec);
/* For a live record. */
void supervisor_stop(struct supervisor *supervisor, const struct attempt_record *record, enum end_reason reason,
                     int64_t grace_ms);
void supervisor_watch(const struct attempt_record *record);
/* Stops every attempt as lost, each with its own grace up to `grace_max_ms`. */
void supervisor_stop_all(struct supervisor *supervisor, const char *message, int64_t grace_max_ms);

/* Readable when there is output for supervisor_take_output(). */
int supervisor_output_fd(const struct supervisor *supervisor);
void supervisor_take_output(struct supervisor *supervisor);
/* To be called after each SIGCHLD. */
void supervisor_reap(struct supervisor *supervisor);
/* Does all that is due, in a slice of bounded length. Returns when it is next to be called, by the monotonic clock,
 * or INT64_MAX. */
int64_t supervisor_advance(struct supervisor *supervisor);

/* Empties the trash in the background. */
void supervisor_empty_trash(struct supervisor *supervisor);
