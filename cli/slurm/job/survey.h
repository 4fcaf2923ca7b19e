/* What the cluster's nodes say about a job that is being made. The scheduler has the last word: this only chooses a
 * number of nodes, and catches names that are mistyped or from another site. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/slurm/job/shape.h"

/* The fewest nodes in the shape's range that can hold it, among those that `constraints` allow. It fails, naming the
 * option, if there are nodes and none has a host, a feature, a type of GPU or a resource that is asked for. With no
 * `remote`, the count is the least of the range. */
bool survey_count_nodes(struct invocation *remote, const struct shape *shape, const cJSON *constraints, int64_t *nodes,
                        struct error *error);
/* Fails, naming the option, if there are nodes and none of them, in any state, is as large as the job wants each. */
bool survey_check_size(struct invocation *remote, const cJSON *job, const struct options *options, struct error *error);
