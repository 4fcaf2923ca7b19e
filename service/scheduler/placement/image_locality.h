/* Image locality: of nodes that are equally good for a task, one that has its image goes first, which saves a pull.
 *
 * It only ever breaks a tie, so it strands nothing. Candidate caches are shared by jobs with different images, and know
 * of none: this looks again after them, at the nodes that have the image. */
#pragma once

#include "service/scheduler/cluster/candidates.h"

/* For a job with an image, and the placement that `cache` has just found for it, which this may replace. */
void image_locality_improve(struct cluster *cluster, const struct job *job, const struct candidate_cache *cache,
                            struct placement *placement);
