/* What a why and a dry run answer. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"
#include "service/scheduler/feasibility/rules.h"

enum why_reason {
    WHY_NOTHING_WAITS,
    WHY_HELD,
    WHY_DEPENDENCY,
    WHY_START_AT,
    WHY_BACKOFF,
    WHY_MAX_PARALLEL,
    WHY_MAX_RUNNING_JOBS,
    WHY_QUEUE_MAX,
    WHY_PRODUCTION_QUOTA,
    WHY_USER_LIMIT,
    WHY_PREEMPTING,
    WHY_NO_NODES,
    WHY_NO_FIT,
    WHY_RESOURCES,
    WHY_SCHEDULING,
};
extern const char *const WHY_REASON_NAMES[]; /* the first is "" */

/* Each node is counted once, under the first thing that keeps a task off it. */
struct node_tally {
    uint32_t total, refused[REFUSAL_COUNT], insufficient[RESOURCE_KINDS_MAX], reserved, fits;
    char unoffered_name[RESOURCE_NAME_MAX + 1]; /* what the nodes under REFUSAL_UNOFFERED lack, like every node */
};

struct why {
    enum why_reason reason;
    bool is_never; /* it passes a limit all by itself, so waiting will not help */
    char message[1024];
    struct node_tally nodes;
    int64_t estimated_start_ms; /* NEVER when unknown */
    double user_past_use[RESOURCE_KINDS_MAX], queue_past_use[RESOURCE_KINDS_MAX];
};

struct dry_placement {
    size_t job; /* its place among the specs */
    uint32_t index;
    struct node *node;
    uint64_t gpus;
};

struct dry_eviction {
    struct attempt *attempt;
    enum eviction_ground ground;
};

enum { DRY_RUN_PLACEMENTS_MAX = 10000 };

/* Its pointers last until the model next changes. */
struct dry_run {
    GArray *placements, *evictions;
    bool truncated; /* it stopped at DRY_RUN_PLACEMENTS_MAX, or had used up its work */
    struct why why; /* for the first task that would wait */
};

void dry_run_release(struct dry_run *run);
