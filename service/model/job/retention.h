/* What each job takes in the store, and the order in which ended jobs are purged from it.
 *
 * An ended job is in two heaps, both oldest first: the model's, and its user's quota's. lifecycle/purge.h works them
 * off. */
#pragma once

#include "service/model/job/spec.h"

/* What the jobs would add to the active bytes of their users. A text that they or unfinished jobs share counts once. */
int64_t job_specs_added_bytes(const struct model *model, const struct job_spec *specs, size_t count);
/* What the job's record would take if it shared nothing. That of a service holds its earlier revisions too. */
int64_t job_spec_whole_bytes(const struct job_spec *spec);
int64_t job_whole_bytes(const struct job *job);

/* ---- Only for the model */

/* Brings what the job adds to its user's quota up to date. */
void retention_count_bytes(struct job *job);
/* Does that, and keeps the job's place among the ended ones or takes it out. */
void retention_track(struct model *model, struct job *job, bool ended);
/* A job that has succeeded needs no inherited environment, since a rerun would have no task to give it to. */
bool retention_has_needless_env(const struct job *job);

/* A half-purged job, or else one with a needless environment, or else the one that ended first. NULL if none has ended.
 */
struct job *retention_first(const struct model *model);
/* The oldest ended job of a user who is over their limit, or NULL. */
struct job *retention_first_over_quota(const struct model *model);
/* NULL for a job without one. */
struct upload *retention_upload_of(const struct job *job);
