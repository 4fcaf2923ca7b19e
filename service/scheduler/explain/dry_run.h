/* A dry run is a plan that is never carried out. Its jobs exist only for its length, and go through the same
 * searches as real ones: for unreserved room, for backfill, and then for victims. */
#pragma once

#include "service/model/job/spec.h"
#include "service/scheduler/cluster/cluster.h"
#include "service/scheduler/explain/answers.h"

struct dry_run dry_run_jobs(struct cluster *cluster, const struct job_spec *specs, size_t count);
