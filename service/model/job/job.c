#include "service/model/job/job.h"

#include <limits.h>

const char *const JOB_STATE_NAMES[] = {"pending", "running", "succeeded", "failed", "cancelled", NULL};

struct task_counts job_counts(const struct job *job)
{
    const struct job_run *run = job->run;
    struct task_counts counts = {0};
    if (run)
        counts = (struct task_counts){0, run->live - run->surplus_live, run->succeeded, run->failed, run->cancelled};
    counts.succeeded += job_count_skipped(job);
    uint32_t rest = job->settings.count - counts.running - counts.succeeded - counts.failed - counts.cancelled;
    if (job->cancelled_at_ms || job->is_purged)
        counts.cancelled += rest;
    else
        counts.pending = rest;
    return counts;
}

enum job_state job_state(const struct job *job)
{
    struct task_counts counts = job_counts(job);
    if (job_live(job) > 0)
        return JOB_RUNNING;
    if (counts.pending > 0)
        return JOB_PENDING;
    if (job->cancelled_at_ms)
        return JOB_CANCELLED;
    return counts.succeeded == job->settings.count ? JOB_SUCCEEDED : JOB_FAILED;
}

uint32_t job_count_past_backoff(const struct job *job)
{
    const struct job_run *run = job->run;
    uint32_t to_run = job->settings.count - job_count_skipped(job);
    return run ? to_run - (g_hash_table_size(run->tasks) - run->surplus) + run->ready.count : to_run;
}

bool job_skips_task(const struct job *job, uint32_t index)
{
    const struct rerun *rerun = job_rerun(job);
    return rerun && index < rerun->bits && rerun->done[index / CHAR_BIT] >> index % CHAR_BIT & 1;
}

void job_advance_first_fresh(struct job *job)
{
    struct job_run *run = job->run;
    while (job_skips_task(job, run->first_fresh) ||
           g_hash_table_contains(run->tasks, GUINT_TO_POINTER(run->first_fresh)))
        run->first_fresh++;
}

struct job_run *job_ensure_run(struct job *job)
{
    if (!job->run) {
        job->run = g_new0(struct job_run, 1);
        job->run->job = job;
        job->run->tasks = g_hash_table_new(g_direct_hash, NULL);
        list_init(&job->run->attempts);
        list_init(&job->run->reservations);
        job_advance_first_fresh(job);
    }
    return job->run;
}

struct job_extras *job_ensure_extras(struct job *job)
{
    if (!job->extras)
        job->extras = g_new0(struct job_extras, 1);
    return job->extras;
}
