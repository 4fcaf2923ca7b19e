/* The fields of a row, under the names that squeue, sacct and scontrol have for them. */
#pragma once

#include "cli/slurm/report/report.h"

/* How long a job stays in the queue after its end. */
enum { ENDED_SHOWN_MS = 300000 };

extern const struct report_field ROW_FIELDS[];
/* What `squeue --steps` has in place of some of those. */
extern const struct report_field STEP_FIELDS[];
