/* A job's `after`, in and out. */
#pragma once

#include "base/json/read.h"
#include "service/model/job/job.h"
#include "service/model/job/spec.h"

/* Reads the array for the job that has `position` others before it in its request. The list is for g_free(), after
 * failure too. */
bool after_read(const cJSON *array, struct model *model, size_t position, struct job_spec *spec, struct error *error);
cJSON *after_json(const struct job *job);
