/* Submitting, changing and cancelling jobs.
 *
 * lifecycle/ has the transitions that act on several things at once, built from the steps that the data's own
 * folders offer. A transition runs only on the leader. It changes memory, notes what it changed for the next commit,
 * and ends with job_refresh() for each job that it touched. Work that may be large, such as purging or a failure
 * that runs down a chain of dependencies, is not done on the spot: model_advance() does it a commit's worth at a
 * time. */
#pragma once

#include "service/model/job/spec.h"
#include "service/model/user/schedule.h"

/* The jobs of consecutive calls have consecutive counters. One whose dependencies have already failed is cancelled. */
struct job *job_submit(struct model *model, const struct job_spec *spec);
/* Takes those of the settings that may change. */
void job_update(struct model *model, struct job *job, const struct job_settings *settings, int64_t start_at_ms);
/* Does nothing to a job that has ended. It is one record, however many tasks it stops. */
void job_cancel(struct model *model, struct job *job);
/* The same, and notes who asked. */
void job_cancel_by(struct model *model, struct job *job, const char *user);

/* For the jobs that the schedule last submitted. */
bool schedule_has_unfinished_jobs(struct model *model, const struct schedule *schedule);
void schedule_cancel_jobs(struct model *model, const struct schedule *schedule);

/* A job that is in no index and no total, for asking what would become of it. */
struct job *job_create(struct model *model, const struct job_spec *spec);
/* Outside the model, only for such a job. Accepts NULL. */
void job_free(struct model *model, struct job *job);

/* ---- Only for the model */

/* Releases or cancels the jobs whose dependencies have been decided, and releases singletons in their turn. */
void job_advance_dependencies(struct model *model, size_t most_changes);
