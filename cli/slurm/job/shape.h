/* What a job asks of each of its nodes.
 *
 * Slurm lets a job say how many tasks it has and leave the nodes open, and gives it unequal parts of them. The members
 * of a gang are equal, so the tasks are dealt evenly, and each node gets what the fullest needs. */
#pragma once

#include "base/json/read.h"
#include "cli/slurm/options.h"

enum memory_basis { MEMORY_UNSAID, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_GPU };

/* A count is 0 if it was not given. */
struct shape {
    int64_t least_nodes, most_nodes;
    int64_t tasks, tasks_per_node, tasks_per_gpu;
    int64_t cpus_per_task, cpus_per_gpu, least_cpus;
    int64_t gpus, gpus_per_node, gpus_per_task;
    int64_t memory_mib; /* 0 for all that the node has */
    enum memory_basis memory_basis;
    int64_t disk_mib;
    bool overcommits, is_exclusive;
    char gpu_type[128];     /* or empty */
    const char *gpu_option; /* the one that named the type */
    cJSON *others;          /* an object: the amount of each other resource on a node */
};

/* A node's part of the job. */
struct share {
    int64_t cpus, gpus, memory_mib;
};

/* The option that gave the memory, by `memory_basis`. */
extern const char *const SHAPE_MEMORY_OPTIONS[];

/* `named_nodes` is how many the job lists, or 0. Clear the shape whether or not this succeeds. */
bool shape_read(struct shape *shape, const struct options *options, int64_t named_nodes, struct error *error);
void shape_clear(struct shape *shape);

/* These two are for a job of so many nodes. */
int64_t shape_tasks(const struct shape *shape, int64_t nodes);
struct share shape_share(const struct shape *shape, int64_t nodes);
