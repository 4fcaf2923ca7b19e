/* The figures of a replay. */
#pragma once

#include "cli/sim/replay.h"

/* Waits and slowdowns are over the jobs that ran. A job's wait is all its time that was not its last run. */
struct summary_group {
    const char *name;
    uint64_t jobs, unplaced, evictions;
    double mean_wait_ms, cpu_hours, gpu_hours;
    int64_t longest_wait_ms;
    double bounded_slowdown; /* the mean of max(1, (wait + run) / max(run, 10 s)) */
};

struct summary {
    struct summary_group all;
    GArray *queues, *users; /* of group, those that used most first */
    int64_t span_ms;
    /* From 0 to 1: over the whole span, or at the end of a filling. */
    double cpu_utilisation, gpu_utilisation;
};

struct summary summary_of(const struct replay *replay);
void summary_release(struct summary *summary);

int64_t summary_wait_ms(const struct trace_job *job, const struct replay_outcome *outcome);
/* `job,submit,start,end,cpus`, in seconds, for each job that ran. */
void summary_write_schedule(GString *out, const struct replay *replay);
