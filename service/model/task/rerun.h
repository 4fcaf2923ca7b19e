/* Running an ended job again. The rerun is a new job that skips the tasks that had succeeded. It has no object or
 * record for such a task: only a bit, in the job's own record. */
#pragma once

#include "service/model/job/spec.h"

/* Like job_spec_of(), but not held, and after only those of the job's dependencies that have not ended. */
struct job_spec job_rerun_spec(struct model *model, const struct job *job);

/* ---- Only for the model */

/* Does nothing if `original` is NULL. */
void rerun_attach(struct job *job, const struct job *original);
/* One field of the job's record. It is absent, and applied as empty, for a job that is no rerun. */
void rerun_encode(GString *out, unsigned tag, const struct job *job);
bool rerun_apply(struct job *job, struct bytes encoded);
