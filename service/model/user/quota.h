/* How many bytes each user keeps in the store, so that no one user can fill it.
 *
 * user/ has what belongs to a user outside any queue: tokens, schedules, idempotency records, shared texts, uploads,
 * habits, and this quota. A user's unfinished jobs and schedules are active: they must stay, and the API refuses more
 * once they reach the limit. Ended jobs need not stay, and the oldest are purged when new work needs their room. A text
 * that several jobs share counts once, and is active while any of them is. The sizes are estimates that follow from the
 * records alone, so every replica has the same. */
#pragma once

#include "service/model/core/state.h"

struct quota {
    char *user;
    int64_t active_bytes, ended_bytes;
    struct list accounts;  /* the user's, in all queues */
    struct habits *habits; /* NULL until a task of theirs has taught one */
    GHashTable *uploads;   /* digest to upload; NULL until they have had one */

    /* Only for the model. */
    struct heap ended_jobs;          /* by the time of their end */
    struct heap idempotency_records; /* oldest first; idempotency.c bounds their number */
    int64_t limit_bytes;
    GTree *jobs_by_name;    /* NULL until they have had a singleton; see job/singleton.h */
    struct list over_limit; /* in the model's list, from quota_enforce() until the user is within that limit */
    uint32_t references;
};

/* Of the user's unfinished jobs and schedules. */
int64_t quota_active_bytes(const struct model *model, const char *user);
/* On the leader: has model_advance() purge the user's oldest ended jobs until they are within the limit. */
void quota_enforce(struct model *model, const char *user, int64_t limit_bytes);

/* ---- Only for the model */

/* Where a job counts. One that is being made or purged counts nowhere. */
enum quota_part { QUOTA_UNCOUNTED, QUOTA_ENDED, QUOTA_ACTIVE, QUOTA_PART_COUNT };

/* What Redis takes for a record, apart from its texts. */
enum { QUOTA_RECORD_BYTES = 160 };
/* What a text adds to that. Accepts NULL. */
int64_t quota_text_bytes(const char *text);

/* A quota lasts while an account, a schedule, a shared text, an upload, a habit or an idempotency record holds a
 * reference to it. */
struct quota *quota_acquire(struct model *model, const char *user);
void quota_release(struct model *model, struct quota *quota);
void quota_free(gpointer pointer);
/* Call it after changing the bytes. It ends the purging once the user is within the limit. */
void quota_recheck(struct quota *quota);
/* For bytes that came with no request of the user's: enforces the limit that was last enforced, if any. */
void quota_enforce_again(struct model *model, const struct quota *quota);
/* A user who is over the limit and has an ended job, or NULL. */
const struct quota *quota_first_over_limit(const struct model *model);
