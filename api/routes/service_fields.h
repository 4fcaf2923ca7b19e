/* The fields that only a service has, in and out. */
#pragma once

#include "api/routes/job_fields.h"

/* Reads the form's `health` and `update` into its spec, and refuses what does not suit the job's kind. */
bool service_fields_read(struct job_form *form, struct error *error);

/* Each is null for a job that has none. A node takes a check's command only `as_words`. */
cJSON *service_health_json(const struct job *job, const struct job_details *details, bool as_words);
cJSON *service_update_json(const struct job *job);
cJSON *service_rollout_json(const struct job *job);
