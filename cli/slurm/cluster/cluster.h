/* Berth's nodes and queues as Slurm's nodes and partitions. A partition is a queue without children. It has every
 * node, except those that are dedicated to other queues. */
#pragma once

#include "cli/slurm/command.h"

/* In the order in which sinfo sorts them. */
enum host_state { HOST_IDLE, HOST_ALLOCATED, HOST_MIXED, HOST_DRAINED, HOST_DRAINING, HOST_DOWN, HOST_STATES };

struct host_state_name {
    const char *name, *code;
    const char *with_flags; /* as scontrol has it */
};

extern const struct host_state_name HOST_STATE_NAMES[HOST_STATES];

struct host {
    const cJSON *json;
    const char *name;
    enum host_state state;
    const cJSON *dedicated; /* that label, or NULL */
    int64_t cpus, used_cpus, memory_mib, used_memory_mib, disk_mib, gpus, used_gpus;
};

struct partition {
    const cJSON *json;
    const char *name;
    bool is_default; /* for the caller */
};

struct cluster_view {
    cJSON *nodes, *queues;
    GArray *hosts, *partitions; /* by name */
};

/* Clear it whether or not this succeeds. */
bool cluster_view_fetch(struct cluster_view *view, struct slurm_call *call, struct error *error);
void cluster_view_clear(struct cluster_view *view);
typedef struct cluster_view cluster_view_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cluster_view_t, cluster_view_clear)

bool partition_has(const struct partition *partition, const struct host *host);
