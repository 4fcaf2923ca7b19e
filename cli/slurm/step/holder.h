/* A job that only holds its nodes, for as long as this process wants them. Its command reads an exit status from its
 * input, which comes from here. So the job ends as it is told to, and is cancelled if this process goes: by the
 * driver's guard at once, or by its node if this machine fails. */
#pragma once

#include "cli/slurm/command.h"
#include "cli/slurm/step/target.h"
#include "protocol/task_status.h"

struct holder;

/* Submits the job that the options ask for, and waits until it runs. Without --job-name it is called `name`. */
struct holder *holder_open(struct slurm_call *call, const struct driver *driver, const char *name,
                           struct target *target, struct error *error);
/* Whether the job has ended by itself. The driver is woken when it does. */
bool holder_has_ended(const struct holder *holder);
/* Ends the job with that status, or cancels it for NULL, and frees the holder. It says why if the job had ended. */
void holder_close(struct holder *holder, const struct task_status *status);

/* The same job, but it stays until it is cancelled. Returns its number once it runs, or 0. */
int64_t holder_leave_running(struct slurm_call *call, const struct driver *driver, const char *name,
                             struct error *error);
