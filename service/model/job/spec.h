/* A job spec: all that a submission says about one job. */
#pragma once

#include "service/model/job/dependency.h"
#include "service/model/job/details.h"
#include "service/model/job/service.h"

/* A job to submit, validated by the caller and with its defaults filled in. The model copies it. */
struct job_spec {
    struct queue *queue;
    const char *user;
    struct resources resources;
    const struct constraint *constraints;
    size_t constraint_count;
    struct job_settings settings;
    struct job_details details;
    const struct dependency *after; /* on jobs that exist when this one is submitted */
    size_t after_count;
    int64_t start_at_ms;             /* 0 for none */
    struct service_settings service; /* of a service, whose name the caller has checked with service_find() */
    const struct job *rerun_of;      /* NULL, or an ended job of the same count, whose successes this one inherits */
};

/* The spec of a job as it is, without its dependencies. Its texts point into the job, and its lists are its own. */
struct job_spec job_spec_of(const struct job *job);
/* Its resources and constraints, and a constraint for each capability that its fields need. Release it. */
struct request *job_spec_request(struct model *model, const struct job_spec *spec);
/* How many of its dependencies have `each`. */
static inline size_t job_spec_count_each(const struct job_spec *spec)
{
    size_t count = 0;
    for (size_t index = 0; index < spec->after_count; index++)
        count += spec->after[index].each;
    return count;
}
/* For a spec whose lists are its own. */
void job_spec_release(struct job_spec *spec);
