/* Admitting jobs: who may submit what to which queue, and what the queue fills in.
 * It needs no request, so stored JSON can be submitted as well. */
#pragma once

#include "api/call.h"
#include "service/model/job.h"
#include "service/model/kinds.h"

enum { SUBMISSION_JOBS_MAX = 10000 };

/* Jobs that have passed every check. It points into the JSON, and holds until the model next changes. */
struct submission {
    struct job_spec *specs;
    size_t count;
    struct kinds_draft kinds;
};

/* Reads one job or an array of them, and changes nothing. Release the submission after failure too. */
bool submission_read(struct submission *submission, struct model *model, const struct caller *caller, const cJSON *jobs,
                     struct error *error);
void submission_release(struct submission *submission);

/* Submits them all, and returns the id of the first. The others follow it by counter. */
struct id submission_apply(const struct submission *submission, struct model *model);

/* Each refuses a value above the queue's maximum. */
bool submission_check_priority(const struct queue *queue, int64_t priority, struct error *error);
bool submission_check_time_limit(const struct queue *queue, int64_t time_limit_ms, struct error *error);
