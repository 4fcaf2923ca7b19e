/* Why a job waits. The reasons are tried in the order in which a task meets them: whether it is ready, its limits,
 * and then room, for which each node is counted under the first thing that rules it out. These are the checks that
 * placement makes, so the two cannot disagree. */
#pragma once

#include "service/scheduler/cluster/candidates.h"
#include "service/scheduler/explain/answers.h"

/* `cache` is a private one, whose spread counts the job's tasks: those that are live, and those that a dry run has
 * planned. `planned` is how many of the latter there are. */
struct why why_explain(struct cluster *cluster, struct job *job, struct candidate_cache *cache, uint32_t planned);
/* The reason alone, as far as it can be told without looking at nodes. */
enum why_reason why_glance(struct cluster *cluster, const struct job *job);
