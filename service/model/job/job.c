#include "service/model/job/job.h"

#include "base/bitmap.h"

const char *const JOB_STATE_NAMES[] = {"pending", "running", "succeeded", "failed", "cancelled", NULL};

struct task_counts job_counts(const struct job *job)
{
    const struct job_run *run = job->run;
    struct task_counts counts = {0};
    if (run)
        counts = (struct task_counts){0, run->live - run->surplus_live, run->succeeded, run->failed, run->cancelled};
    counts.succeeded += job_count_skipped(job);
    counts.cancelled += job_count_dropped(job);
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
    if (job->cancelled_at_ms || (counts.cancelled == job->settings.count && job_count_dropped(job) > 0))
        return JOB_CANCELLED;
    return counts.succeeded == job->settings.count ? JOB_SUCCEEDED : JOB_FAILED;
}

static uint32_t count_fresh(const struct job *job)
{
    return job->settings.count - job_count_skipped(job) - job_count_task_objects(job) +
           (job->run ? job->run->surplus : 0);
}

uint32_t job_count_past_backoff(const struct job *job)
{
    const struct pairing *pairing = job_pairing(job);
    return (pairing ? pairing->cleared_count : count_fresh(job)) + (job->run ? job->run->ready.count : 0);
}

uint32_t job_count_awaiting(const struct job *job)
{
    const struct pairing *pairing = job_pairing(job);
    return pairing ? count_fresh(job) - pairing->cleared_count - pairing->dropped_count : 0;
}

uint32_t job_count_unplaced(const struct job *job)
{
    return count_fresh(job) - job_count_dropped(job) + (job->run ? job->run->unplaced : 0);
}

bool job_skips_task(const struct job *job, uint32_t index)
{
    const struct rerun *rerun = job_rerun(job);
    return rerun && job_position(job, index) < rerun->bits && bitmap_has(rerun->done, job_position(job, index));
}

bool job_drops_task(const struct job *job, uint32_t index)
{
    return job_count_dropped(job) > 0 && bitmap_has(job_pairing(job)->dropped, job_position(job, index));
}

static uint32_t find_fresh(const struct job *job, uint32_t position)
{
    for (;; position++) {
        uint32_t index = job_index_at(job, position);
        if (!job_skips_task(job, index) &&
            !(job->run && g_hash_table_contains(job->run->tasks, GUINT_TO_POINTER(index))))
            return position;
    }
}

void job_advance_first_fresh(struct job *job)
{
    job->run->first_fresh = find_fresh(job, job->run->first_fresh);
}

uint32_t job_next_fresh(const struct job *job, uint32_t index)
{
    const struct pairing *pairing = job_pairing(job);
    uint32_t position = job_position(job, index), count = job->settings.count;
    if (pairing && pairing->cleared_count == 0)
        return NO_INDEX;
    if (pairing)
        return job_index_at(job, bitmap_next(pairing->cleared, count, MAX(position, pairing->first_cleared)));
    bool is_known = job->run && position <= job->run->first_fresh;
    return job_index_at(job, is_known ? job->run->first_fresh : find_fresh(job, position));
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
