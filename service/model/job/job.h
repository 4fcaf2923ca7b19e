/* Jobs. A job is `count` identical tasks; a task has no object of its own until something has happened to it. */
#pragma once

#include "service/model/job/dependency.h"
#include "service/model/job/request.h"
#include "service/model/job/service.h"
#include "service/model/queue/queue.h"

enum { JOB_COUNT_MAX = 1000000, GANG_COUNT_MAX = 4096, JOB_PRIORITY_MAX = 1000000, JOB_RETRIES_MAX = 1000000 };
enum { JOB_PORTS_MAX = 32 };

enum job_state { JOB_PENDING, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };
enum job_kind { JOB_BATCH, JOB_SERVICE };
enum tier { TIER_PREEMPTIBLE, TIER_PRODUCTION };
/* Indexed by the enum; each ends with NULL. */
extern const char *const JOB_STATE_NAMES[], *const JOB_KIND_NAMES[], *const TIER_NAMES[];

/* The parts of a job in its table of fields. */
enum { JOB_SETTINGS, JOB_DETAILS, JOB_SERVICE_SETTINGS };
/* The details that are looked at without decoding the rest. */
enum { JOB_TAG_NAME = 1, JOB_TAG_COMMAND_TEXT = 2, JOB_TAG_LABEL = 4, JOB_TAG_PORT = 8, JOB_TAG_INHERITED_ENV = 11 };
extern const struct field_table JOB_FIELDS;

/* What the scheduler never reads. A job keeps it encoded, so a detail that is absent costs no memory. */
struct job_details {
    const char *name;
    struct command_line command, health_check;
    const char **labels, **env, **inherited_env, **ports;
    const char *cwd, *output;
};

/* For what job_details() and attempt_details() return. */
void job_details_free(struct job_details *details);
typedef struct job_details job_details_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_details_t, job_details_free)

/* What the scheduler reads, or a change may alter. Every job holds all of it. */
struct job_settings {
    int64_t time_limit_ms; /* NEVER: none */
    int32_t kill_grace_ms, priority;
    uint32_t count, max_parallel /* 0: none */, retries;
    uint8_t kill_signal; /* Linux's number */
    uint8_t tier, kind;
    bool gang, requeue, held;
};

/* A job to submit, validated by the caller and with its defaults filled in. The model copies it. */
struct job_spec {
    struct queue *queue;
    const char *user;
    struct resources resources;
    const struct constraint *constraints;
    size_t constraint_count;
    struct job_settings settings;
    struct job_details details;
    const struct dependency *after; /* on jobs that exist when this one is submitted */
    size_t after_count;
    struct service_settings service; /* of a service, whose name the caller has checked with service_find() */
    const struct job *rerun_of;      /* NULL, or an ended job of the same count, whose successes this one inherits */
};

struct task_counts {
    uint32_t pending, running, succeeded, failed, cancelled;
};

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
    uint32_t retained;                 /* its task objects beyond the first, as last added to ended_tasks */
    struct task *last_success;         /* the latest to succeed, or NULL */
    struct suspects *suspects;         /* see suspect.h; NULL until a node has a strike */
    int64_t kept_attempts;             /* of all its tasks; one that was cancelled without any counts one */
    struct list busy;
};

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
    char *details;
    uint32_t details_length;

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
    int64_t stored_bytes; /* as last added to its user's quota */
    struct heap_link ended, in_quota;
    struct stored stored;
};

/* One task, 30 s of grace, SIGTERM, requeued, and nothing else. */
struct job_settings job_settings_default(void);

/* The id that a job gets if so many others are submitted before it. */
struct id job_coming_id(const struct model *model, size_t earlier);
/* The jobs of consecutive calls have consecutive counters. One whose dependencies have already failed is cancelled. */
struct job *job_submit(struct model *model, const struct job_spec *spec);
/* Takes those of the settings that may change. */
void job_update(struct model *model, struct job *job, const struct job_settings *settings);
/* Does nothing to a job that has ended. It is one record, however many tasks it stops. */
void job_cancel(struct model *model, struct job *job);

/* The spec of a job as it is, without its dependencies. Its texts point into the job, and its lists are its own. */
struct job_spec job_spec_of(const struct job *job);
/* The same for running an ended job again: not held, and after only those of its dependencies that have not ended. */
struct job_spec job_rerun_spec(struct model *model, const struct job *job);
/* For a spec whose lists are its own. */
void job_spec_release(struct job_spec *spec);

/* A job that is in no index and no total, for asking what would become of it. */
struct job *job_create(struct model *model, const struct job_spec *spec);
/* Outside the model, only for such a job. Accepts NULL. */
void job_free(struct model *model, struct job *job);

struct job *job_find(struct model *model, struct id id);
/* Walks from the newest job whose counter is below the given one (UINT64_MAX for all) to the oldest. No job may be
 * added or purged during a walk. */
struct job_walk {
    const struct job_entry *first, *next;
};
struct job_walk job_walk_before(struct model *model, uint64_t counter);
struct job *job_walk_next(struct job_walk *walk);

enum job_state job_state(const struct job *job);
struct task_counts job_counts(const struct job *job);
/* How many of an unfinished job's pending tasks are not backing off. */
uint32_t job_count_past_backoff(const struct job *job);

/* Its texts point into the job. */
struct job_details *job_details(const struct job *job);
/* A script is private to its user, where a plain command is public, as it is in `ps`. `command_text` may be NULL. */
bool job_command_is_script(const char *command_text);
/* The start of the command, as one line. Free it. */
char *job_default_name(const struct job_details *details);
/* These allocate nothing, for filters. NULL when absent. */
const char *job_given_name(const struct job *job);
/* The name for those who may not see the job's script. */
const char *job_public_name(const struct job *job);
const char *job_label(const struct job *job, const char *name);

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

/* Whether its dependencies keep its tasks from being ready. */
static inline bool job_awaits(const struct job *job)
{
    return job_dependencies(job) && job_dependencies(job)->verdict != DEPENDENCY_MET;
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
