/* What a job asks to be told with `notify`, and the notices that follow from that (notice/notice.h).
 *
 * A job has two events: its start, which is the first placement of any of its tasks, and its end. Each comes once. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/notice/notice.h"

enum notify_on { NOTIFY_END, NOTIFY_FAILURE, NOTIFY_SUCCESS, NOTIFY_START };
extern const char *const NOTIFY_ON_NAMES[]; /* ends with NULL */

/* What a notice keeps of its job, which may have moved on or been purged when it is sent. Any reader may see all of it
 * but `to`. */
struct notify_facts {
    struct id job;        /* zeroed in a test of a hook */
    enum job_state state; /* JOB_RUNNING for a start */
    struct task_counts tasks;
    bool has_failed_dependency;
    const char *name; /* at most NOTIFY_NAME_BYTES_MAX of it */
    const char *user, *queue;
    const char *to; /* or NULL */
};

enum { NOTIFY_NAME_BYTES_MAX = 200 };

static inline bool notify_is_test(const struct notify_facts *facts)
{
    return facts->job.counter == 0;
}

/* The texts point into `encoded`. False if it is damaged. */
bool notify_facts_decode(struct bytes encoded, struct notify_facts *facts);
/* Makes a notice of no job, for an admin to try the hook with. */
void notify_test(struct model *model, struct hook *hook, const char *user, const char *to);

/* ---- Only for the model */

/* For a job that has just started, or ended. Only the leader makes notices, so elsewhere it does nothing. */
void notify_of_event(struct model *model, const struct job *job);
