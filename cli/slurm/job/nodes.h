/* Which nodes a job may have, how many it takes, and what of each. */
#pragma once

#include "base/json/read.h"
#include "cli/flags/invocation.h"
#include "cli/slurm/options.h"

/* Adds `resources`, `whole`, `constraints`, the fields of a gang, and the labels that say how it is divided. The
 * cluster's nodes are looked at only if their sizes decide the count, or to refuse a name that none has. */
bool nodes_add(cJSON *job, const struct options *options, struct invocation *remote, struct error *error);
