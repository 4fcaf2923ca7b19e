/* Steps as JSON, for those who show them beside their job. */
#pragma once

#include "service/model/job/job.h"

/* Prints a first page of the job's steps, or null if it has none. Returns its work, as page_pass_over() counts that. */
size_t steps_print_page(GString *out, const struct job *job);
