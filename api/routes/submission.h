/* Admitting jobs: who may submit what to which queue, and what the queue fills in.
 * It needs no request, so stored JSON can be submitted as well. */
#pragma once

#include "api/call.h"
#include "service/model/job.h"
#include "service/model/kinds.h"

enum { SUBMISSION_JOBS_MAX = 10000 };

/* Jobs that have been read and admitted. It points into the JSON, and holds until the model next changes. */
struct submission {
    struct job_spec *specs;
    size_t count;
    bool is_array;
    struct kinds_draft kinds;
};

/* Reads one job or an array of them, and changes nothing. Release the submission after failure too. */
bool submission_read(struct submission *submission, struct model *model, const struct caller *caller, const cJSON *jobs,
                     struct error *error);
void submission_release(struct submission *submission);

/* Refuses a service whose name is in use. Call it before applying; a schedule's jobs need not pass until it fires. */
bool submission_check_names(const struct submission *submission, const struct model *model, struct error *error);
/* Submits them all, and returns the id of the first. The others follow it by counter. */
struct id submission_apply(const struct submission *submission, struct model *model);

/* Every check, for a spec that was taken from an earlier job. Sets its queue. */
bool submission_check_again(struct job_spec *spec, const char *path, const struct model *model,
                            const struct caller *caller, struct error *error);
/* Replaces those of the spec's resources that the object names. */
bool submission_read_resources(const cJSON *resources, struct job_spec *spec, struct kinds_draft *kinds,
                               struct error *error);
bool submission_check_tier(const struct job_spec *spec, struct error *error);
/* Each refuses a value above the queue's maximum. */
bool submission_check_priority(const struct queue *queue, int64_t priority, struct error *error);
bool submission_check_time_limit(const struct queue *queue, int64_t time_limit_ms, struct error *error);
