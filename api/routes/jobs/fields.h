/* A job as it is submitted or changed: what its table of fields leaves to code, and the rules between fields. */
#pragma once

#include "base/json/read.h"
#include "service/model/job/job.h"
#include "service/model/job/spec.h"

/* Both leave a spec to release, after failure too, whose texts point into the JSON. */

/* Leaves the spec's queue, resources and dependencies empty, and an absent time limit UNSET. `queue` gets the path that
 * the job names, if any. */
bool job_fields_read(const cJSON *object, struct job_spec *spec, const char **queue, struct error *error);
/* The job as it would be after a PATCH, but for its `resources`. Its texts also point into the job. */
bool job_fields_read_change(const cJSON *object, const struct job *job, struct job_spec *spec, struct error *error);
/* After either of those. It leaves the spec alone if the object has no `start_at`. */
bool job_fields_read_start(const cJSON *object, int64_t now_ms, struct job_spec *spec, struct error *error);
