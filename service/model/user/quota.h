/* What each user keeps in the store, so that no one user can fill it.
 *
 * A user's unfinished jobs and schedules must stay. Their ended jobs need not, and trim.c forgets the oldest when new
 * work needs the room. The sizes are estimates that follow from the records alone, so every replica has the same. */
#pragma once

#include "service/model/job/job.h"
#include "service/model/user/schedule.h"

struct quota {
    char *user;
    int64_t active_bytes, ended_bytes;

    /* Private to the model. */
    struct heap ended_jobs;          /* by the time of their end */
    struct heap idempotency_records; /* oldest first; idempotency.c bounds their number */
    int64_t limit_bytes;
    struct list over_limit; /* in the model's list, from quota_enforce() until the user is within that limit */
    uint32_t references;
};

/* Of the user's unfinished jobs and schedules. */
int64_t quota_active_bytes(const struct model *model, const char *user);
/* What these would add to that. */
int64_t job_spec_stored_bytes(const struct job_spec *spec);
int64_t schedule_stored_bytes(const struct schedule_settings *settings);
/* Of the job's own record, which holds a service's earlier revisions too. */
int64_t job_record_bytes(const struct job *job);

/* On the leader: has model_advance() forget the user's oldest ended jobs until all that they keep is within the limit.
 */
void quota_enforce(struct model *model, const char *user, int64_t limit_bytes);
