/* Jobs. A job is `count` identical tasks, like an array job in Slurm. The tasks of a gang start together or not at
 * all, and those of a service are restarted whenever they end.
 *
 * A task has no object of its own until something happens to it, so a waiting job of a million tasks costs as little
 * as a job of one. A job's state is not stored: it follows from the counts of its tasks. A pending task is ready
 * when only limits and room keep it from running, and not a hold, a dependency, a start time, a backoff or
 * `max_parallel`.
 *
 * This folder has a job as data, and the totals that follow from it. lifecycle/jobs.h submits and cancels jobs. */
#pragma once

#include "service/model/job/indices.h"
#include "service/model/job/packed.h"
#include "service/model/job/request.h"
#include "service/model/queue/queue.h"

enum { GANG_COUNT_MAX = 4096, JOB_RETRIES_MAX = 1000000, JOB_PORTS_MAX = 32 };

enum job_state { JOB_PENDING, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };
enum job_kind { JOB_BATCH, JOB_SERVICE };
enum tier { TIER_PREEMPTIBLE, TIER_PRODUCTION };
/* Indexed by the enum; each ends with NULL. */
extern const char *const JOB_STATE_NAMES[], *const JOB_KIND_NAMES[], *const TIER_NAMES[];

/* The parts of a job in its table of fields. */
enum { JOB_SETTINGS, JOB_DETAILS, JOB_SERVICE_SETTINGS };
extern const struct field_table JOB_FIELDS;

/* What the scheduler reads, or a change may alter. Every job holds all of it. */
struct job_settings {
    int64_t time_limit_ms; /* NEVER: none */
    int32_t kill_grace_ms, priority;
    uint32_t count, max_parallel /* 0: none */, retries;
    uint8_t kill_signal; /* Linux's number */
    uint8_t tier, kind;
    bool gang, requeue, held, ends_with_first;
    bool credential, singleton, after_any;
};

struct task_counts {
    uint32_t pending, running, succeeded, failed, cancelled;
};

/* Of the room that a job holds on nodes; see task/reservation.h. These numbers are stored. */
enum reservation_kind { RESERVATION_PREEMPTION, RESERVATION_WAITING };

/* The scheduler's note of how long a job's live tasks will run. */
struct run_prediction {
    int64_t run_ms;
    uint32_t fingerprint; /* of the job, when that was predicted */
    struct list link;
};

/* What a job has once any of its tasks has an object, or it holds a reservation. */
struct job_run {
    struct job *job;
    GHashTable *tasks;    /* index to task */
    struct heap ready;    /* the tasks that wait again and are past their backoff, by index */
    uint32_t first_fresh; /* every task at a lower position has an object, or is skipped by a rerun */
    uint32_t live, succeeded, failed, cancelled;
    uint32_t surplus, surplus_live; /* among `tasks` and `live`: those past a service's count */
    uint32_t unplaced, held;        /* among the `tasks` that wait: those without an attempt, and those that are held */
    struct list attempts;           /* the live ones */
    struct list reservations;
    uint32_t reserved[2];              /* tasks, by reservation_kind */
    int64_t placed_at_ms, ended_at_ms; /* the latest of its attempts and of its tasks */
    bool displaced;                    /* it has lost a task to another queue or tier */
    uint32_t retained;                 /* task objects beyond the first, as last added to model->ended_tasks */
    struct task *last_success;         /* the latest to succeed, or NULL */
    struct suspects *suspects;         /* see task/suspect.h; NULL until a node has a strike */
    int64_t kept_attempts;             /* of all its tasks; one that was cancelled without any counts one */
    int64_t tail_bytes;                /* of their output; see task/output_tail.h */
    struct list busy;                  /* in its account's busy_jobs */
    struct run_prediction prediction;
};

/* Of a job that runs another again; see task/rerun.h. */
struct rerun {
    struct id original;
    uint32_t bits, done_count;
    uint8_t done[]; /* a bit, by position, for each task that had succeeded */
};

/* Of a job whose tasks wait one by one for those of others; see task/pairing.h. The bits are by position, and only of
 * tasks that have no object. */
struct pairing {
    uint32_t cleared_count, dropped_count;
    uint32_t first_cleared;     /* a position, if any is */
    int64_t ended_at_ms;        /* if a drop ended the job */
    uint8_t *cleared, *dropped; /* in the same allocation */
};

/* See start.h. */
struct job_start {
    struct job *job;
    int64_t at_ms;
    struct heap_link in_starts; /* until then */
};

/* See steps/step.h. */
struct job_steps {
    GTree *by_task; /* index to task_steps */
    int64_t count, bytes;
};

/* Of a singleton, until its turn has come; see singleton.h. */
struct job_turn {
    struct job *job;
    struct list to_check;
};

/* What only some jobs have. Each may be NULL. */
struct job_extras {
    struct dependencies *dependencies;
    struct rerun *rerun;
    struct service *service;
    struct job_start *start;
    struct indices *indices;
    struct pairing *pairing;
    struct job_steps *steps;
    struct job_turn *turn;
};

/* The scheduler's own. */
struct job_scheduling {
    struct job_class *job_class;
    int64_t review_at_ms;
    int32_t priority; /* as it was last seen; with `share`, its key in the class */
    uint32_t share;
    struct heap_link in_class, by_age, by_review;
};

struct job {
    struct id id;    /* the counter is the order of submission */
    uint64_t number; /* see number.h; 0 while it has none */
    struct account *account;
    struct request *request;
    struct job_settings settings;
    int64_t submitted_at_ms, cancelled_at_ms, finished_at_ms;
    int64_t ready_since_ms; /* when it last went from having no task ready to having one */
    struct job_run *run;
    struct job_extras *extras;
    struct packed_details details;

    /* What the job has added to the totals of its queues. */
    uint32_t ready;   /* tasks that only limits and room keep from running */
    uint32_t pending; /* those and the ones held back */
    bool is_unfinished, is_running /* as max_running_jobs counts */;
    bool is_purged;         /* gone for every reader; its tasks are being deleted in batches */
    uint8_t upload_held_in; /* the quota_part of its hold on its upload */

    /* These follow from the details. */
    uint8_t port_count;
    bool has_inherited_env;
    bool has_private_name; /* it is a line of a script; it stays so when a service's command changes */

    struct job_scheduling scheduling;
    int64_t stored_bytes;             /* as last added to its user's quota, without its shared texts */
    struct heap_link ended, in_quota; /* see retention.h */
    GQuark cancelled_by;              /* a user, or 0 */
    struct stored stored;
};

/* One task, 30 s of grace, SIGTERM, requeued, and nothing else. */
struct job_settings job_settings_default(void);

enum job_state job_state(const struct job *job);
struct task_counts job_counts(const struct job *job);
/* How many of an unfinished job's pending tasks neither back off nor await their match in another job. */
uint32_t job_count_past_backoff(const struct job *job);
/* How many of them await that. */
uint32_t job_count_awaiting(const struct job *job);
/* How many of its tasks wait, and have never been placed. */
uint32_t job_count_unplaced(const struct job *job);
/* The lowest index, from that one on, of a task that has no object and may run. Past the job's last if there is none.
 */
uint32_t job_next_fresh(const struct job *job, uint32_t index);

static inline struct dependencies *job_dependencies(const struct job *job)
{
    return job->extras ? job->extras->dependencies : NULL;
}

static inline struct rerun *job_rerun(const struct job *job)
{
    return job->extras ? job->extras->rerun : NULL;
}

static inline struct service *job_service(const struct job *job)
{
    return job->extras ? job->extras->service : NULL;
}

/* 0 for a job without a `start_at`. */
static inline int64_t job_start_at_ms(const struct job *job)
{
    return job->extras && job->extras->start ? job->extras->start->at_ms : 0;
}

static inline bool job_awaits_start(const struct job *job)
{
    return job_start_at_ms(job) && heap_holds(&job->extras->start->in_starts);
}

static inline bool job_awaits_turn(const struct job *job)
{
    return job->extras && job->extras->turn;
}

static inline struct indices *job_indices(const struct job *job)
{
    return job->extras ? job->extras->indices : NULL;
}

static inline struct pairing *job_pairing(const struct job *job)
{
    return job->extras ? job->extras->pairing : NULL;
}

static inline struct job_steps *job_steps(const struct job *job)
{
    return job->extras ? job->extras->steps : NULL;
}

/* A job's positions run from 0 to its count, and are its indices too unless it names its own (indices.h). */
static inline uint32_t job_index_at(const struct job *job, uint32_t position)
{
    return job_indices(job) ? indices_at(job_indices(job), position) : position;
}

static inline uint32_t job_position(const struct job *job, uint32_t index)
{
    return job_indices(job) ? indices_position(job_indices(job), index) : index;
}

static inline bool job_has_task(const struct job *job, uint32_t index)
{
    uint32_t position = job_position(job, index);
    return position < job->settings.count && job_index_at(job, position) == index;
}

static inline uint32_t job_live(const struct job *job)
{
    return job->run ? job->run->live : 0;
}

/* A service's tasks never end by themselves, so no reservation waits for them. */
static inline bool job_is_service(const struct job *job)
{
    return job->settings.kind == JOB_SERVICE;
}

/* Its tasks start and end each on its own, so it may name their indices and have them wait one by one. */
static inline bool job_is_sweep(const struct job *job)
{
    return !job->settings.gang && !job_is_service(job);
}

/* How many numbers it takes. */
static inline uint32_t job_count_numbers(const struct job *job)
{
    return job_is_sweep(job) ? job->settings.count : 1;
}

static inline uint64_t job_task_number(const struct job *job, uint32_t index)
{
    return job->number && job_is_sweep(job) ? job->number + job_position(job, index) : job->number;
}

/* How many tasks are placed in one step. */
static inline uint32_t job_step(const struct job *job)
{
    return job->settings.gang ? job->settings.count : 1;
}

static inline bool job_is_displaced(const struct job *job)
{
    return job->run && job->run->displaced;
}

/* ---- Only for the model */

/* Each makes it if it is missing. */
struct job_run *job_ensure_run(struct job *job);
struct job_extras *job_ensure_extras(struct job *job);
/* Whether the job is a rerun, and that task had succeeded before. */
bool job_skips_task(const struct job *job, uint32_t index);
/* Whether the task is cancelled for how its match in another job has ended. */
bool job_drops_task(const struct job *job, uint32_t index);
/* Call it when the task at `first_fresh` has got an object. */
void job_advance_first_fresh(struct job *job);

static inline uint32_t job_count_skipped(const struct job *job)
{
    return job_rerun(job) ? job_rerun(job)->done_count : 0;
}

static inline uint32_t job_count_dropped(const struct job *job)
{
    return job_pairing(job) ? job_pairing(job)->dropped_count : 0;
}

static inline uint32_t job_count_task_objects(const struct job *job)
{
    return job->run ? g_hash_table_size(job->run->tasks) : 0;
}
