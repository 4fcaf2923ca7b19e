/* Jobs on their way into the model: from a request, from a schedule's stored JSON, or from an ended job. */
#pragma once

#include "api/routes/jobs/admission.h"

enum { SUBMISSION_JOBS_MAX = 10000 };

/* Jobs that their queues admit. It points into the JSON or the ended job, and holds until the model next changes. */
struct submission {
    struct admission admission;
    struct job_spec *specs;
    char **default_names; /* for each spec; NULL where it has a name of its own */
    size_t count;
    bool is_array;
};

/* These two change nothing. Release the submission after failure too. */
/* One job, or an array of them. */
bool submission_read(struct submission *submission, struct admission admission, const cJSON *jobs, struct error *error);
bool submission_rerun(struct submission *submission, struct admission admission, const struct job *job,
                      struct error *error);
void submission_release(struct submission *submission);

/* What depends on the other jobs: that no service's name is in use, and that there is room. A schedule's jobs need not
 * pass until it fires. */
bool submission_check(const struct submission *submission, struct error *error);
/* Submits all of a checked one, and returns the id of the first job. The others follow it by counter. */
struct id submission_apply(const struct submission *submission);
