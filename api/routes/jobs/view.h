/* A job, and why it waits, as JSON. */
#pragma once

#include "api/handler/call.h"
#include "service/model/job/job.h"
#include "service/scheduler/scheduler.h"

/* The name that this caller may see. */
const char *job_view_name(const struct call *call, const struct job *job);
/* Adds its id, its state and the counts of its tasks to an object that is being printed. */
void job_view_print_state(GString *out, const struct job *job);
/* Holds `env`, `cwd` and a script only if the caller acts for the job's user. */
cJSON *job_view_json(const struct call *call, const struct job *job);

/* What changes as a job runs. */
struct job_progress {
    enum job_state state;
    struct task_counts tasks;
    int64_t finished_at_ms;
};

/* Like job_view_json(), but with the progress of an earlier time. */
cJSON *job_view_as_of(const struct call *call, const struct job *job, struct job_progress progress);
void job_view_print_counts(GString *out, struct task_counts counts);

struct job_view {
    const struct call *call;
    const struct job *job;
    struct job_progress progress;
};

/* What a job's answer has beside its table of fields. A member that prints nothing is left out. */
struct job_member {
    const char *name;
    void (*print)(GString *out, const struct job_view *view);
};

/* Ends with a row that has no name. */
extern const struct job_member JOB_MEMBERS[];

struct job_view job_view_of(const struct call *call, const struct job *job);
/* Adds it to an object that is being printed. */
void job_view_print_member(GString *out, const struct job_view *view, const struct job_member *member);

cJSON *job_view_why(const struct resource_kinds *kinds, const struct why *why);
