/* A job's `after`, in and out. */
#pragma once

#include "base/json/read.h"
#include "service/model/job/dependency.h"
#include "service/model/job/spec.h"

/* Reads the array for the job at `position` among the `specs` of its request. The list is for g_free(), after
 * failure too. */
bool after_read(const cJSON *array, struct model *model, struct job_spec *specs, size_t position, struct error *error);
cJSON *after_item_json(struct model *model, const struct dependency *dependency);
cJSON *after_json(struct model *model, const struct job *job);
