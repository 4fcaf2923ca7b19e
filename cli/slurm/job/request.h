/* From the options of sbatch, srun or salloc to the JSON of a job, as allocation.h lays it out. */
#pragma once

#include "cli/flags/invocation.h"
#include "cli/slurm/options.h"

#include "base/json/read.h"

/* The job has its nodes and resources, queue, times, dependencies, notices, labels, directory, environment and a
 * `credential`. It lacks a `command`, files for input and output, and a `name` unless one was given. `maker` is the
 * command's name. The server is asked only when the number of nodes depends on how large they are. */
cJSON *request_of_options(const struct options *options, const char *maker, struct invocation *remote,
                          struct error *error);
/* Submits it, and returns the job. A field that the server refuses is named by its option, and mail that it refuses is
 * left out. */
cJSON *request_submit(struct invocation *remote, cJSON *request, struct error *error);
/* For --test-only: says on stderr when and where it would start, and submits nothing. */
bool request_rehearse(struct invocation *remote, cJSON *request, struct error *error);
/* For the lone ":" that parts the components of such a job. Returns false. */
bool request_refuse_heterogeneous(struct error *error);
