/* Takes the node's attempts through their stages (stages/execution.h), and is the one parent of all the keeper's
 * children. Each call does a bounded amount of work, so that a burst of starts delays no stop and no output.
 *
 * Two rules hold. No process is started before the journal has its attempt on disk, so nothing runs twice. No attempt
 * ends while a process of it is left, so its resources are truly free when the server hears of it. */
#pragma once

#include "agent/keeper/confinement/confinement.h"
#include "agent/keeper/data/record_table.h"
#include "agent/keeper/stages/child.h"
#include "protocol/task_update.h"

struct supervisor_listener {
    void (*on_ended)(void *context, const struct attempt_record *record);
    /* Once for each supervisor_follow(), at the attempt's next output or its end. */
    void (*on_output)(void *context, const struct attempt_record *record);
    void *context;
};

struct execution;
struct supervisor;

/* Borrows `records`, of which none may be live. Takes `confiner`, even if it fails. */
struct supervisor *supervisor_new(struct record_table *records, struct confiner *confiner,
                                  struct supervisor_listener listener, struct error *error);
/* For when no attempt is live. */
void supervisor_free(struct supervisor *supervisor);

/* Takes the spec, for an attempt that is not in the table. */
void supervisor_start(struct supervisor *supervisor, struct task_spec *spec);
/* For a live attempt. */
void supervisor_stop(struct supervisor *supervisor, const struct attempt_record *record, enum end_reason reason,
                     int64_t grace_ms);
/* Likewise, as are the next two. Takes the update. */
void supervisor_update(struct supervisor *supervisor, const struct attempt_record *record, struct task_update *update);
/* NULL if it has had none. */
const struct task_update *supervisor_last_update(const struct supervisor *supervisor,
                                                 const struct attempt_record *record);
void supervisor_follow(struct supervisor *supervisor, const struct attempt_record *record);
struct execution *supervisor_find(const struct supervisor *supervisor, const struct attempt_record *record);
/* Stops every attempt as lost, each with its own grace up to `grace_max_ms`. */
void supervisor_stop_all(struct supervisor *supervisor, const char *message, int64_t grace_max_ms);

/* An attempt with `input` is not prepared until its client has attached, and is abandoned if none does in a minute. */
bool supervisor_awaits_client(const struct execution *execution);
/* Takes the descriptors. */
void supervisor_attach(struct supervisor *supervisor, struct execution *execution, struct child_streams streams);
/* Stops it, as its client has gone. */
void supervisor_abandon(struct supervisor *supervisor, struct execution *execution);

/* Readable when there is output for supervisor_take_output(). */
int supervisor_output_fd(const struct supervisor *supervisor);
void supervisor_take_output(struct supervisor *supervisor);
/* Readable when there are attempts for supervisor_launch_prepared(). */
int supervisor_prepared_fd(const struct supervisor *supervisor);
void supervisor_launch_prepared(struct supervisor *supervisor);
/* To be called after each SIGCHLD. */
void supervisor_reap(struct supervisor *supervisor);
/* Does what is due. Returns when it is next to be called, by the monotonic clock, or INT64_MAX. */
int64_t supervisor_advance(struct supervisor *supervisor);

/* For a child of the keeper's that is no task's, and is not to be killed as an orphan. */
void supervisor_adopt(struct supervisor *supervisor, pid_t pid);
/* Does so in the background. */
void supervisor_empty_trash(struct supervisor *supervisor);

/* The agent's latest readings, as gpu_use_encode() writes them. */
void supervisor_take_gpu_use(struct supervisor *supervisor, struct bytes encoded);
