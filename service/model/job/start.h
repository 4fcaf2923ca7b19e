/* A job's `start_at`. Until then none of its tasks is ready, and its waiting counts from then. Every replica times it
 * by its own clock, so the moment itself changes no record. */
#pragma once

#include "service/model/job/job.h"

/* ---- Only for the model */

/* Sets the time, or with 0 removes it. The caller refreshes the job. */
void start_set(struct model *model, struct job *job, int64_t at_ms);
/* Makes ready the jobs whose time has come, in the order of their times; if they are very many, only the first. */
void start_release_due(struct model *model);
int64_t start_next_due_ms(const struct model *model);
