/* Schedules: jobs to submit at set times, as cron does. A schedule fires each time that it comes due.
 *
 * The model keeps schedules and knows which is due first. The API fires them, because their times need the machine's
 * time zones, and their jobs are JSON. */
#pragma once

#include "service/model/core/record_type.h"

/* These numbers are stored. */
enum overlap { OVERLAP_SKIP, OVERLAP_REPLACE, OVERLAP_ALLOW };
enum firing_outcome { FIRING_SUBMITTED, FIRING_SKIPPED, FIRING_FAILED };
extern const char *const OVERLAP_NAMES[], *const FIRING_OUTCOME_NAMES[]; /* each ends with NULL */

struct schedule_settings {
    const char *cron, *time_zone, *jobs;
    enum overlap overlap;

    /* Whose rights it submits with. */
    const char *user;
    const char *queue; /* their token's, or NULL */
    bool is_admin;

    const char *uploads; /* the keys of those that its jobs name, which it holds, with spaces between; or NULL */
};

/* Jobs with consecutive counters; any may have been purged. */
struct job_batch {
    struct id first;
    uint32_t count;
};

struct firing {
    enum firing_outcome outcome;
    const char *error;     /* of one that failed */
    struct job_batch jobs; /* of one that submitted */
};

/* Owns all its texts. */
struct schedule {
    char *name;
    struct schedule_settings settings;
    int64_t due_at_ms; /* or NEVER */

    int64_t fired_at_ms;
    enum firing_outcome outcome;
    char *error;
    struct job_batch jobs; /* the last that it submitted */

    struct heap_link by_due;
    struct stored stored;
};

struct schedule *schedule_find(const struct model *model, const char *name);
/* Creates it, or replaces its settings with a copy of these. It remembers its last firing. */
struct schedule *schedule_put(struct model *model, const char *name, const struct schedule_settings *settings,
                              int64_t due_at_ms);
/* Leaves its jobs alone. */
void schedule_delete(struct model *model, struct schedule *schedule);

/* The one that is due first, or NULL. Firing it is no part of model_advance(), nor of model_next_due_ms(). */
struct schedule *schedule_first(const struct model *model);
/* Call it in the commit that holds the jobs, so that no change of leader repeats or loses a firing. */
void schedule_note_firing(struct model *model, struct schedule *schedule, const struct firing *firing,
                          int64_t next_due_ms);
/* What it adds to its user's quota. */
int64_t schedule_stored_bytes(const struct schedule_settings *settings);

/* ---- Only for the model */

/* For the model's `schedules`, which owns them. */
GTree *schedule_tree_create(void);

extern const struct record_type SCHEDULE_RECORD;
