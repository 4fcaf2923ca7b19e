/* Why a job waits, from the same checks that placement makes, so that the two cannot disagree. */
#pragma once

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/explain/answers.h"

/* `shape` is a private one, whose spread counts the job's tasks: those that are live, and those that a dry run has
 * planned. `planned` is how many of the latter there are. */
struct why why_explain(struct cluster *cluster, struct job *job, struct candidate_cache *cache, uint32_t planned);
