/* The struct that holds a cluster's whole state, and the observers that are told when it changes.
 *
 * core/ has what the other folders are built from: ids, amounts of resources, the tables of fields, and the tracking
 * of changes for the next commit. It knows jobs, nodes and queues only as pointers. model.h has the rules for using
 * them. */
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
struct quota;
struct reservation;
struct task;

/* The limits of a job that also bound the records of queues and users. */
enum { JOB_COUNT_MAX = 1000000, JOB_PRIORITY_MAX = 1000000 };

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
    /* One of the job's steps is new, or has a new version. */
    void (*step_changed)(void *context, struct job *job);
    /* It has begun or ceased to hold resources on attempt->node. */
    void (*attempt_began)(void *context, struct attempt *attempt);
    void (*attempt_ended)(void *context, struct attempt *attempt);
    /* It is live and has been told to stop. */
    void (*attempt_stopping)(void *context, struct attempt *attempt);
    /* It is live, and has a new time limit or signal. */
    void (*attempt_updated)(void *context, struct attempt *attempt);
    /* New, or its state, availability, resources or labels may have changed. Not called for a change of `used`. */
    void (*node_changed)(void *context, struct node *node);
    void (*node_removed)(void *context, struct node *node);
    void (*queue_changed)(void *context, struct queue *queue);
    void (*queue_removed)(void *context, struct queue *queue);
    void (*account_removed)(void *context, struct account *account);
    /* That of the account, or of the queue itself if the account is NULL. */
    void (*past_use_changed)(void *context, struct queue *queue, struct account *account);
    /* What is predicted for any job of the user may have changed. */
    void (*habits_changed)(void *context, const struct quota *user);
    /* It holds `tasks` now, and held `before`. With none left, it is about to be freed. */
    void (*reservation_changed)(void *context, struct reservation *reservation, uint32_t before);
    struct list link;
};

enum node_state { NODE_READY, NODE_CORDONED, NODE_DRAINING, NODE_DRAINED, NODE_LOST, NODE_STATE_COUNT };

enum eviction_ground { GROUND_TIER, GROUND_PRIORITY, GROUND_GUARANTEE, GROUND_FAIR_SHARE, GROUND_COUNT };

/* What this model has decided itself, for metrics. Not stored. */
struct model_counters {
    uint64_t submitted_jobs, placements;
    uint64_t evictions[GROUND_COUNT];
    double evicted_cpu_seconds, evicted_gpu_seconds;
};

struct model {
    int64_t now_ms;
    uint64_t origin; /* of the ids that it makes */
    bool leads;
    struct model_counters counters;

    struct resource_kinds kinds;
    struct resources capacity; /* of the nodes that are not lost */
    struct queue *root;        /* its totals are the cluster's */
    GTree *queues;             /* path to queue, without the deleted */
    GTree *nodes;              /* name to node */
    GTree *tokens;             /* id to token */
    GTree *schedules;          /* name to schedule */
    GTree *hooks;              /* name to hook, with the deleted that still have notices */
    uint32_t nodes_by_state[NODE_STATE_COUNT];
    struct list reservations;
    struct request_histogram *histogram;
    uint64_t bounds_version; /* rises when queue_bounds_refresh() finds the queues or the capacity changed */
    uint64_t last_number;    /* that a job or a task has had; see job/number.h */

    /* The rest is only for the model. */
    GArray *jobs; /* of job_entry, by counter */
    bool jobs_unsorted, has_unnumbered_jobs, bounds_stale, half_lives_changed;
    struct resources bounds_capacity;
    uint32_t purged_entries;
    uint64_t last_job, last_attempt, last_reservation, last_mark;
    uint64_t numbering_before; /* the counter of a job, or 0 while every number is stored */
    GHashTable *nodes_by_name, *queues_by_path, *tokens_by_hash, *requests, *live_attempts, *idempotency_records;
    struct heap backoffs, rests, drains, ended_jobs, idempotency_expiries;
    struct heap rollouts, due_schedules, past_uses, starts, delays, habits_by_age;
    GTree *services, *usage, *habits;
    GHashTable *notices; /* id to notice */
    GTree *awaited;
    uint32_t awaited_early; /* among those: the tasks and the starts */
    struct list awaited_to_check, turns_to_check;
    uint64_t ended_tasks; /* task records of ended jobs; at least one for each job */
    GHashTable *quotas;   /* user to quota */
    struct list over_quota;
    struct list unfinished_steps; /* the one whose client has been silent longest is first */
    bool steps_unheard;           /* this leadership has yet to start their leases */
    GTree *shared_texts;
    struct list unused_texts;
    GTree *uploads;
    struct heap due_uploads;
    GQueue upload_parts; /* on the leader, until a commit has taken them; oldest first */
    int64_t bytes_to_purge;
    uint64_t unoffered_walk_before; /* the counter of a job, or 0 while no walk is due */
    struct changes *changes;
    struct stored stored_kinds, stored_numbers;
    struct list observers;
};

/* ---- Only for the model */

/* Calls that callback of every observer. */
#define ANNOUNCE(model, event, ...)                                           \
    do {                                                                      \
        LIST_EACH(struct model_observer, observer, &(model)->observers, link) \
            if (observer->event)                                              \
                observer->event(observer->context, __VA_ARGS__);              \
    } while (0)
