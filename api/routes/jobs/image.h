/* What a job's `image` and `mounts` must be, beyond their types. */
#pragma once

#include "base/error.h"
#include "service/model/job/details.h"

/* Also refuses a job that has neither a command nor an image. */
bool job_image_check(const struct job_details *details, struct error *error);
