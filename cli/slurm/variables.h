/* The SLURM_* variables of a job. Neither the server nor the node knows them: a client works them out from the job's
 * JSON, and srun adds those of a step. Sets of variables are lists of NAME=VALUE, as g_environ_setenv() takes them. */
#pragma once

#include "base/json/read.h"

/* Whether a variable of this name describes a job or a step, and so must not reach another job. Settings such as
 * SLURM_CONF and SLURM_TIME_FORMAT do not. */
bool variables_describe_job(const char *name);

/* Sets what holds on every node of a job. `tasks` is an array of its running tasks' JSON: a gang's by index, or else
 * the one task that is the job, or the array's element. */
void variables_set_job(char ***variables, const cJSON *job, const cJSON *tasks);
/* Sets what holds on the node of this index: its name, its id, and its CPUs and GPUs. */
void variables_set_node(char ***variables, const cJSON *job, const cJSON *tasks, int node);
/* For a process on a node. Drops what Berth has set for launchers of its own, such as RANK and OMPI_MCA_plm, as Slurm's
 * programs would be misled by it. */
void variables_drop_native(char ***variables);

/* "2(x3),1" for the counts 2, 2, 2 and 1. Free it. */
char *variables_fold_counts(const int64_t *counts, size_t length);
