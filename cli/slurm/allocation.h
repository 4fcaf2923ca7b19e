/* What a job is in Slurm's terms, and how Berth's job holds that.
 *
 *     Slurm                 Berth
 *     a node of a job       a task, whose `resources` are all that the job has there
 *     several nodes         a gang with `mpi`, one task to a host: task 0 runs the script, and the others hold room
 *     an array              `indices`, with a task for each element; so an element has one node
 *     a task, or rank       nothing: a process that srun starts in one of those tasks
 *     an option             where no field says it, a label, as in slurm.ntasks=4 or slurm.account=physics
 *
 * A job that was submitted natively reads the same way: a gang has a node for each member, and any other job of several
 * tasks is an array. */
#pragma once

#include "base/json/read.h"

#define ALLOCATION_LABEL_PREFIX "slurm."
/* The label that names the command that made the job. */
#define ALLOCATION_MAKER "by"
/* What only the job's user may see is in its `env`, under these names. */
#define ALLOCATION_SUBMIT_DIR "SLURM_SUBMIT_DIR"
#define ALLOCATION_SUBMIT_HOST "SLURM_SUBMIT_HOST"
#define ALLOCATION_EXPORT "SLURM_EXPORT_ENV"
#define ALLOCATION_SCRIPT_PATH "SLURM_SCRIPT_PATH"

/* Of an array, the amounts are those of one element. Texts point into the job's JSON, and are NULL if unknown. */
struct allocation {
    const char *maker; /* "sbatch", "srun" or "salloc"; NULL for a native job */
    bool is_array;
    int64_t nodes, tasks;
    int64_t cpus_per_task;
    int64_t cpus_per_node, gpus_per_node; /* rounded up to whole ones */
    int64_t memory_per_node_mib;          /* 0 for no limit */
    int64_t memory_per_cpu_mib;           /* 0 unless it was asked for so */
    const char *account, *qos, *comment;
    const char *script_path, *submit_dir;
};

/* From any job's JSON. It reads `labels`, `gang`, `count`, `indices`, `resources`, `env` and `cwd`, and allocates
 * nothing. */
struct allocation allocation_of(const cJSON *job);
/* How many of the tasks are on the node of this index. The first nodes take what does not divide. */
int64_t allocation_tasks_on(const struct allocation *allocation, int64_t node);

/* The text of an option that the job keeps as a label, by its long name; or NULL. Beside those that are OPTION_KEPT,
 * these are kept if they were given: ntasks (also if it follows from others), ntasks-per-node, cpus-per-task,
 * cpus-per-gpu, mem, mem-per-cpu, mem-per-gpu (the three in MiB), gpus, gpus-per-node, gpus-per-task, gres, constraint,
 * dependency, distribution, exclusive, open-mode, nice, overcommit, partition and signal. */
const char *allocation_option(const cJSON *job, const char *name);
/* Sets that label in a job that is being made, or with NULL removes it. */
void allocation_keep(cJSON *job, const char *name, const char *text);
