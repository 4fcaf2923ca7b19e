/* Habits: how long each sort of a user's tasks has run. task/prediction.h learns them, and predicts from them.
 *
 * Memory is bounded twice. A user has a fixed number of slots, and a new habit takes that of the one longest unused.
 * Past a number of users, the one whose tasks have been over longest is forgotten. Each slot is one small record, so
 * the end of a task writes one. */
#pragma once

#include "service/model/core/record_type.h"
#include "service/model/user/quota.h"

enum { HABITS_OF_USER_MAX = 128, HABIT_USERS_MAX = 10000 };

/* What makes tasks alike. */
struct habit_key {
    uint32_t name, size; /* hashes, which are stored */
    int64_t limit_ms;
    uint64_t array; /* the counter of the array whose own tasks these are, or 0 */
};

/* A task that went ahead of others on a prediction and broke it. Zeroed, there is none. */
struct overrun {
    int64_t run_ms, counts_until_ms;
};

struct habit {
    struct habit_key key;
    int64_t mean_ms;
    int64_t run_ms;         /* what it predicts: the mean as it was when it last moved far */
    int64_t count;          /* of the tasks in the mean */
    int64_t number;         /* higher is more recent among its user's */
    int64_t learned_at_ms;  /* when its latest task ended */
    struct overrun overrun; /* the user's. Each habit hands it to the next, so only the latest one's counts. */

    /* Only for the model. */
    struct habits *habits;
    uint32_t slot;
    struct stored stored;
};

/* Those of one user, who has at least one. */
struct habits {
    GPtrArray *latest_first;

    /* Only for the model. */
    struct quota *quota;
    struct heap_link by_age;
};

/* ---- Only for the model */

extern const struct record_type HABIT_RECORD;

GTree *habits_tree_create(void);
/* Makes the user's habit with that key their latest, and notes that it has changed. A new one has a `count` of 0. The
 * caller sets its figures, and announces `habits_changed` if a prediction may have changed. */
struct habit *habit_renew(struct model *model, struct quota *quota, const struct habit_key *key);
