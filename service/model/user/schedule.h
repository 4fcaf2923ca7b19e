/* Jobs to submit at set times. The model keeps them and knows which is due; it reads neither their times, which need
 * the machine's time zones, nor their jobs, which are JSON. */
#pragma once

#include "service/model/model.h"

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
bool schedule_has_unfinished_jobs(struct model *model, const struct schedule *schedule);
void schedule_cancel_jobs(struct model *model, const struct schedule *schedule);
/* Call it in the commit that holds the jobs, so that no change of leader repeats or loses a firing. */
void schedule_note_firing(struct model *model, struct schedule *schedule, const struct firing *firing,
                          int64_t next_due_ms);
