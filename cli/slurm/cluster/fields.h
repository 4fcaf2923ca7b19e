/* What sinfo and scontrol show of a group of nodes in a partition. */
#pragma once

#include "cli/slurm/cluster/cluster.h"
#include "cli/slurm/report/report.h"

struct node_group {
    const struct cluster_view *view;
    const struct partition *partition;
    GPtrArray *hosts; /* by name; it may be empty */
};

/* The traits of a field. One with none sums up the group. */
enum {
    OF_PARTITION = 1 << 0,
    OF_NODE = 1 << 1, /* nodes share a row only if they agree in it */
    OF_SIZE = 1 << 2, /* likewise with --exact, and otherwise it is the least, as in "8+" */
};

extern const struct report_field NODE_GROUP_FIELDS[];
