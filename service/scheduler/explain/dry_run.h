/* Dry runs. */
#pragma once

#include "service/scheduler/cluster/cluster.h"
#include "service/scheduler/explain/answers.h"

struct dry_run dry_run_jobs(struct cluster *cluster, const struct job_spec *specs, size_t count);
