/* Jobs. A job is `count` identical tasks, like an array job in Slurm. The tasks of a gang start together or not at
 * all, and those of a service are restarted whenever they end.
 *
 * A task has no object of its own until something happens to it, so a waiting job of a million tasks costs as little
 * as a job of one. A job's state is not stored: it follows from the counts of its tasks. A pending task is ready
 * when only limits and room keep it from running, and not a hold, a dependency, a backoff or `max_parallel`.
 *
 * This folder has a job as data, and the totals that follow from it. lifecycle/jobs.h submits and cancels jobs. */
#pragma once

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
    bool gang, requeue, held;
};

struct task_counts {
    uint32_t pending, running, succeeded, failed, cancelled;
};

/* Of the room that a job holds on nodes; see task/reservation.h. These numbers are stored. */
enum reservation_kind { RESERVATION_PREEMPTION, RESERVATION_WAITING };

/* What a job has once any of its tasks has an object, or it holds a reservation. */
struct job_run {
    struct job *job;
    GHashTable *tasks;    /* index to task */
    struct heap ready;    /* the tasks that wait again and are past their backoff, by index */
    uint32_t first_fresh; /* every lower index has an object, or is skipped by a rerun */
    uint32_t live, succeeded, failed, cancelled;
    uint32_t surplus, surplus_live; /* among `tasks` and `live`: those past a service's count */
    struct list attempts;           /* the live ones */
    struct list reservations;
    uint32_t reserved[2];              /* tasks, by reservation_kind */
    int64_t placed_at_ms, ended_at_ms; /* the latest of its attempts and of its tasks */
    bool displaced;                    /* it has lost a task to another queue or tier */
    uint32_t retained;                 /* task objects beyond the first, as last added to model->ended_tasks */
    struct task *last_success;         /* the latest to succeed, or NULL */
    struct suspects *suspects;         /* see task/suspect.h; NULL until a node has a strike */
    int64_t kept_attempts;             /* of all its tasks; one that was cancelled without any counts one */
    struct list busy;                  /* in its account's busy_jobs */
};

/* Of a job that runs another again; see task/rerun.h. */
struct rerun {
    struct id original;
    uint32_t bits, done_count;
    uint8_t done[]; /* a bit for each index that had succeeded */
};

/* What only some jobs have. Each may be NULL. */
struct job_extras {
    struct dependencies *dependencies;
    struct rerun *rerun;
    struct service *service;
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
    struct id id; /* the counter is the order of submission */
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
    bool is_purged; /* gone for every reader; its tasks are being deleted in batches */

    /* These follow from the details. */
    uint8_t port_count;
    bool has_inherited_env;
    bool has_private_name; /* it is a line of a script; it stays so when a service's command changes */

    struct job_scheduling scheduling;
    int64_t stored_bytes;             /* as last added to its user's quota, without its shared texts */
    struct heap_link ended, in_quota; /* see retention.h */
    struct stored stored;
};

/* One task, 30 s of grace, SIGTERM, requeued, and nothing else. */
struct job_settings job_settings_default(void);

enum job_state job_state(const struct job *job);
struct task_counts job_counts(const struct job *job);
/* How many of an unfinished job's pending tasks are not backing off. */
uint32_t job_count_past_backoff(const struct job *job);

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

static inline uint32_t job_live(const struct job *job)
{
    return job->run ? job->run->live : 0;
}

/* A service's tasks never end by themselves, so no reservation waits for them. */
static inline bool job_is_service(const struct job *job)
{
    return job->settings.kind == JOB_SERVICE;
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
/* Call it when the task at `first_fresh` has got an object. */
void job_advance_first_fresh(struct job *job);

static inline uint32_t job_count_skipped(const struct job *job)
{
    return job_rerun(job) ? job_rerun(job)->done_count : 0;
}

static inline uint32_t job_count_task_objects(const struct job *job)
{
    return job->run ? g_hash_table_size(job->run->tasks) : 0;
}
