/* The cluster, its nodes and its queues as text, for the commands that show them. */
#pragma once

#include "cli/view/view.h"

/* Of a whole node: its state, or "resting" for a ready one that rests. */
cell_writer cluster_text_node_state;

extern const struct listing cluster_text_nodes;

/* The answer of /v1/cluster: a few lines, and a bar for each resource. */
void cluster_text_summary(GString *out, const cJSON *cluster);
/* The items of /v1/queues, as a tree. */
void cluster_text_queues(GString *out, const cJSON *queues);
