/* The whole state of a cluster, and every change to it. It has no clock, thread or I/O: time is told to it, and what
 * changed is taken from it as records (record.h).
 *
 * Anyone may read the fields of the model's structs. Only the model's functions write them, except where a field says
 * whose it is. Functions that change stored state are the leader's to call; other replicas follow by applying records.
 * A function that can fail changes nothing when it does. Times are wall-clock milliseconds, and 0 is "not yet". */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "service/model/core/field.h"
#include "service/model/core/id.h"

struct account;
struct attempt;
struct job;
struct node;
struct queue;
struct reservation;
struct task;

/* Part of everything that has a record: its place among the changes that wait for a commit, or 0. */
struct stored {
    uint32_t position;
};

/* Told of changes to memory as they happen, on the leader and on followers alike, so before they are committed and
 * often in the middle of a transition. An observer takes note; it must not change the model. Any callback may be NULL.
 */
struct model_observer {
    void *context;
    /* New, or its state, counts, settings or ready tasks may have changed. */
    void (*job_changed)(void *context, struct job *job);
    void (*job_removed)(void *context, struct job *job);
    void (*task_changed)(void *context, struct task *task);
    /* It has begun or ceased to hold resources on attempt->node. */
    void (*attempt_began)(void *context, struct attempt *attempt);
    void (*attempt_ended)(void *context, struct attempt *attempt);
    /* It is live and has been told to stop. */
    void (*attempt_stopping)(void *context, struct attempt *attempt);
    /* New, or its state, availability, resources or labels may have changed. Not called for a change of `used`. */
    void (*node_changed)(void *context, struct node *node);
    void (*node_removed)(void *context, struct node *node);
    void (*queue_changed)(void *context, struct queue *queue);
    void (*queue_removed)(void *context, struct queue *queue);
    void (*account_removed)(void *context, struct account *account);
    /* It holds `tasks` now, and held `before`. With none left, it is about to be freed. */
    void (*reservation_changed)(void *context, struct reservation *reservation, uint32_t before);
    struct list link;
};

enum node_state { NODE_READY, NODE_CORDONED, NODE_DRAINING, NODE_DRAINED, NODE_LOST, NODE_STATE_COUNT };
extern const char *const NODE_STATE_NAMES[];

enum eviction_ground { GROUND_TIER, GROUND_PRIORITY, GROUND_GUARANTEE, GROUND_FAIR_SHARE, GROUND_COUNT };
extern const char *const EVICTION_GROUND_NAMES[];

/* What this model has decided itself, for metrics. Not stored. */
struct model_counters {
    uint64_t submitted_jobs, placements;
    uint64_t evictions[GROUND_COUNT];
    double evicted_cpu_seconds, evicted_gpu_seconds;
};

struct job_entry {
    uint64_t counter;
    struct job *job; /* NULL once it is purged */
};

struct model {
    int64_t now_ms;
    uint64_t origin; /* of the ids that it makes */
    struct model_counters counters;

    struct resource_kinds kinds;
    struct resources capacity; /* of the nodes that are not lost */
    struct queue *root;        /* its totals are the cluster's */
    GTree *queues;             /* path to queue, without the deleted */
    GTree *nodes;              /* name to node */
    GTree *tokens;             /* id to token */
    GTree *schedules;          /* name to schedule */
    uint32_t nodes_by_state[NODE_STATE_COUNT];
    struct list reservations;
    struct request_histogram *histogram;
    uint64_t bounds_version; /* rises when queue_bounds_refresh() finds the queues or the capacity changed */

    /* The rest is private to the model. */
    GArray *jobs; /* of job_entry, by counter */
    bool jobs_unsorted, bounds_stale;
    struct resources bounds_capacity;
    uint32_t purged_entries;
    uint64_t last_job, last_attempt, last_reservation, last_mark;
    GHashTable *nodes_by_name, *queues_by_path, *tokens_by_hash, *requests, *live_attempts, *idempotency_records;
    struct heap backoffs, rests, drains, ended_jobs, idempotency_expiries;
    struct heap rollouts, due_schedules;
    GTree *services, *usage;
    GHashTable *awaited;
    struct list awaited_news;
    uint64_t ended_tasks; /* task records of ended jobs; at least one for each job */
    GHashTable *quotas;   /* user to quota */
    struct list over_quota;
    int64_t bytes_to_forget;
    uint64_t unoffered_walk_before; /* the counter of a job, or 0 while no walk is due */
    struct changes *changes;
    struct stored stored_kinds;
    struct list observers;
};

/* Holds the queues `root` and `default`, which have no record until they are changed. */
struct model *model_create(int64_t now_ms);
/* Accepts NULL. Tells no observer. */
void model_destroy(struct model *model);
/* The observer stays the caller's, and is removed with list_remove(&observer->link). */
void model_observe(struct model *model, struct model_observer *observer);

/* Begins a leadership. The low ID_ORIGIN_BITS of `origin` must be random. */
void model_lead(struct model *model, uint64_t origin);

/* On every replica, before each batch of work. Ends backoffs and rests. Time never goes back: an earlier one is
 * ignored. */
void model_set_time(struct model *model, int64_t now_ms);

struct retention {
    int64_t keep_finished_ms;
    uint64_t keep_finished_tasks;
};

/* On the leader, when the store is short of room: has model_advance() forget the oldest ended jobs, whoever's they are,
 * until they have freed so much. It replaces any earlier call, so 0 ends the forgetting. */
void model_make_room(struct model *model, int64_t bytes);

/* On the leader: does what has come due (dependencies, services' moves, drain deadlines, purging, old idempotency
 * keys) until about `most_changes` records wait for a commit. */
void model_advance(struct model *model, const struct retention *retention, size_t most_changes);
/* When model_set_time() or model_advance() next has work; not after now_ms if some is left; or NEVER. */
int64_t model_next_due_ms(const struct model *model, const struct retention *retention);
