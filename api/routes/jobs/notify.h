/* Holding a job's `notify` against the hooks that there are. */
#pragma once

#include "base/error.h"
#include "service/model/job/spec.h"

/* For a spec that has its user. */
bool job_notify_check(const struct model *model, const struct job_spec *spec, struct error *error);
