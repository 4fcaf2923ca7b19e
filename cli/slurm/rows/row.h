/* What squeue, sacct, scontrol and scancel see of Berth's jobs. A row is what Slurm would call one job or step:
 *
 *     a job of one task, or a gang
 *     an element of an array, or all of its elements that have never run and are in one state
 *     the batch script of one of those, or a step
 *
 * This file makes the rows of one job from its JSON, fetch.h asks the server for jobs, and fields.h shows rows. */
#pragma once

#include "cli/slurm/allocation.h"
#include "cli/slurm/job_id.h"

/* The members of a job that every row reads. */
#define ROW_NEEDS "number,state,user,queue,kind,gang,count,indices,max_parallel,wait_reason,task_summary"

enum row_state {
    ROW_PENDING,
    ROW_RUNNING,
    ROW_COMPLETING,
    ROW_COMPLETED, /* this and those after it have ended */
    ROW_CANCELLED,
    ROW_FAILED,
    ROW_TIMEOUT,
    ROW_NODE_FAIL,
    ROW_PREEMPTED,
    ROW_OUT_OF_MEMORY,
    ROW_REQUEUED, /* of an earlier run */
};

/* Sets of states have a bit for each. */
#define ROW_UNFINISHED (1U << ROW_PENDING | 1U << ROW_RUNNING | 1U << ROW_COMPLETING)

struct row_state_name {
    const char *name, *code;
};

/* Indexed by the enum, and then those that no job of Berth's is ever in. Ends with a NULL name. */
extern const struct row_state_name ROW_STATES[];

/* Names or codes with commas, in any case, or "all". */
bool row_read_states(const char *list, unsigned *states, struct error *error);

/* Elements by their positions in the job. */
struct element_run {
    uint32_t first, count;
};

/* What the rows of one job have in common. */
struct row_job {
    const cJSON *json;
    struct allocation allocation;
    struct indices *indices; /* NULL unless it names its own */
    int64_t number, numbers; /* the second is how many it takes */
    bool is_whole;           /* it was asked for as a whole, and not by elements or steps */
};

/* It borrows all that it points to. Moments are 0 where there is none. */
struct row {
    const struct row_job *job;
    const struct element_run *runs; /* of a row that stands for several elements; else NULL */
    size_t run_count;
    int64_t number, index; /* of its first task */
    int64_t step;          /* as in struct job_id */
    const char *step_name;

    enum row_state state;
    bool is_held;
    const char *cancelled_by;
    int64_t exit_code, signal, restarts;
    int64_t submitted_at_ms, started_at_ms, ended_at_ms;

    const char **hosts; /* the first runs the script */
    size_t host_count;
    int64_t nodes, tasks, cpus, gpus, memory_mib; /* in all */
    int64_t cpu_ms, peak_memory_bytes;

    int64_t now_ms;
    char unit; /* for sizes, as value_size() takes it */
};

void row_job_init(struct row_job *job, const cJSON *json);
void row_job_clear(struct row_job *job);
uint32_t row_job_index(const struct row_job *job, uint32_t position);
uint32_t row_job_position(const struct row_job *job, uint32_t index);

/* A row for the task at that position, from its item in the job's `task_summary`. With NULL it is as its job is. */
struct row row_of_task(const struct row_job *job, uint32_t position, const cJSON *task, const char **host);
/* From the items of its members. It fills `hosts`. */
struct row row_of_gang(const struct row_job *job, const cJSON *members, GPtrArray *hosts);
/* An earlier run of `row`, from an attempt's JSON. */
struct row row_of_attempt(const struct row *row, const cJSON *attempt, const char **host);
/* The batch script of `row`, from the item of the task that runs it. */
struct row row_of_script(const struct row *row, const cJSON *task);
struct row row_of_step(const struct row *row, const cJSON *step, GPtrArray *hosts);

/* Whether a script runs in it, rather than steps alone. A native job's command counts as one. */
bool row_has_script(const struct row *row);
