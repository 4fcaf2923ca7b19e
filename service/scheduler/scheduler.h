/* The scheduler: given a model and its time, decides what runs where, and says why the rest waits.
 *
 * Every replica has one, which follows the model by observing it. Only the leader runs rounds. Like the model it is
 * used by one thread at a time, and its decisions depend only on the model's history. */
#pragma once

#include "service/model/node/node.h"
#include "service/model/task/task.h"

struct scheduler;

/* Lends threads to large read-only searches. `run` calls work(argument, part) once for each part below `parts`, on any
 * threads including the caller's, and returns when all have returned. */
struct search_workers {
    void (*run)(void *context, void (*work)(void *argument, unsigned part), void *argument, unsigned parts);
    void *context;
    unsigned count;
};

/* The crew is copied, and may be NULL. Destroy the scheduler (NULL is accepted) before its model. */
struct scheduler *scheduler_create(struct model *model, const struct search_workers *workers);
void scheduler_destroy(struct scheduler *scheduler);

/* When a round next has work: not after the model's time if it has some now, or NEVER. Cheap. */
int64_t scheduler_next_due_ms(const struct scheduler *scheduler);
/* Places, evicts and reserves, until nothing is left to do, a millisecond or two of work is spent, or about
 * `most_changes` records wait for a commit. */
void scheduler_round(struct scheduler *scheduler, size_t most_changes);

struct resources scheduler_fair_share(struct scheduler *scheduler, const struct queue *queue);

enum why_reason {
    WHY_NOTHING_WAITS,
    WHY_HELD,
    WHY_DEPENDENCY,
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

/* Each node is counted under its first objection. */
struct node_tally {
    uint32_t total, unavailable, other_users, cannot_run, dedicated, constraint, limit,
        insufficient[RESOURCE_KINDS_MAX], reserved, fits;
    uint32_t unoffered; /* they lack this, like every node */
    char unoffered_name[RESOURCE_NAME_MAX + 1];
};

struct why {
    enum why_reason reason;
    char message[1024];
    struct node_tally nodes;
    int64_t estimated_start_ms; /* NEVER when unknown */
};

struct why scheduler_why(struct scheduler *scheduler, struct job *job);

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
    bool truncated; /* it stopped at DRY_RUN_PLACEMENTS_MAX */
    struct why why; /* for the first task that would wait */
};

/* What would become of these jobs, one after another, if they had waited long enough to preempt.
 * Changes nothing, and works on any replica. */
struct dry_run scheduler_dry_run(struct scheduler *scheduler, const struct job_spec *specs, size_t count);
void dry_run_release(struct dry_run *run);
