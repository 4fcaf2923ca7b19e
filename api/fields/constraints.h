/* A job's constraints as JSON, in and out. */
#pragma once

#include "base/json/read.h"
#include "service/model/job/job.h"
#include "service/model/job/spec.h"

/* The members of one constraint. */
extern const struct json_field constraint_fields[];

/* Its place is a struct job_spec, whose constraints are then its own, also after failure. */
json_reader constraints_read;
/* Has the spec ask for an amount, or with 0 for none, of a resource that nothing offers. `name` is borrowed. */
bool constraints_set_unoffered(struct job_spec *spec, const char *name, int64_t amount, struct error *error);

cJSON *constraints_json(const struct request *request);

/* Whether a job's or a node's label may have this name. */
bool constraints_check_label(const char *name, struct error *error);
