/* The tree of queues, their settings, and the running totals of what is held in each. */
#pragma once

#include "base/error.h"
#include "service/model/model.h"

enum { QUEUE_DEPTH_MAX = 16, QUEUE_DRAFTS_MAX = 10000 };

/* What a queue's own name may hold beside letters and digits. */
#define QUEUE_NAME_MARKS "_@-"

/* Of a weight or a factor. Within it, no sum or quotient of them can overflow. */
#define QUEUE_RATIO_MAX INT64_C(1000000000000)

enum queue_policy { POLICY_DRF, POLICY_FAIR, POLICY_FIFO };
enum share_between { SHARE_BETWEEN_USERS, SHARE_BETWEEN_JOBS };
extern const char *const QUEUE_POLICY_NAMES[], *const SHARE_BETWEEN_NAMES[];

/* The parts of the settings in their table. */
enum { QUEUE_OWN, QUEUE_USER_LIMIT, QUEUE_INHERITABLE };
extern const struct field_table QUEUE_FIELDS;

struct user_limit {
    bool present;
    double min_percent; /* 100 */
    double factor;      /* -1: none */
    struct weights weights;
    struct bound_setting max;
    int64_t max_running_jobs; /* NEVER: none */
};

/* Each is inherited alone. In `struct queue`'s `inherited` none is unset, and "none" is NEVER. */
struct inheritable {
    int64_t preempt_after_ms, hold_ms, max_grace_ms;
    double share_threshold;
    int64_t is_protected; /* 0, 1 or UNSET */
    int64_t reserve_after_ms;
    struct bound defaults;
    int64_t default_time_limit_ms, max_time_limit_ms, max_priority;
    char **submitters; /* ends with NULL; is NULL when unset */
};

struct queue_settings {
    double weight;
    struct bound_setting min, max;
    enum queue_policy policy;
    enum share_between share_between;
    int64_t max_running_jobs; /* NEVER: none */
    struct user_limit user_limit;
    struct inheritable inheritable;
    bool closed;
};

/* Settings own their `weights`, each `user` there, and `submitters`, all from GLib's allocator. */
struct queue_settings queue_settings_default(void);
struct queue_settings queue_settings_copy(const struct queue_settings *settings);
void queue_settings_release(struct queue_settings *settings);

/* `STOPPING` is the part of `USED` that has been told to stop. */
enum holding { HOLDING_USED, HOLDING_STOPPING, HOLDING_PREEMPTION, HOLDING_WAITING, HOLDING_COUNT };

struct held_resources {
    struct resources of[HOLDING_COUNT];
};

/* A million jobs of a million tasks of a million cores overflow 64 bits. */
__extension__ typedef __int128 wide_amount;

struct queue {
    char *path; /* "root", "eng", "eng.ml" */
    struct queue *parent;
    struct list children, sibling;
    unsigned depth; /* root's is 0 */
    bool deleted;   /* it only lends its path to ended jobs, and is outside the tree */
    struct queue_settings settings;
    struct inheritable inherited; /* borrows its `submitters` */

    /* Current after queue_bounds_refresh(). `min` is at least the sum of the children's, and names nothing set to 0. */
    struct bound min, max, user_max;

    /* Totals of the subtree. */
    struct held_resources all, production;
    struct resources sheltered;              /* by this queue or one below it */
    wide_amount waiting[RESOURCE_KINDS_MAX]; /* what ready tasks ask for */
    int64_t unfinished_jobs, running_jobs, pending_tasks, live_tasks;

    struct list accounts; /* of this queue itself, oldest first */
    GHashTable *accounts_by_user;
    GTree *waiting_unoffered;        /* name to wide_amount, of this queue itself; or NULL */
    struct order_group *order_group; /* the scheduler's */
    struct stored stored;
};

/* One user in one leaf. It lasts while any job, ended or not, refers to it. */
struct account {
    struct queue *queue;
    char *user;
    double weight;
    struct held_resources all;
    int64_t running_jobs, live_tasks, ready_tasks;
    struct list busy_jobs; /* of job_run: the jobs with a live attempt */
    struct list link;
    uint32_t references;
    struct quota *quota;             /* its user's, across all queues */
    struct usage *usage;             /* the total that it last added to, or NULL */
    struct order_group *order_group; /* the scheduler's */
};

/* Accepts a leading "root.". */
struct queue *queue_find(const struct model *model, const char *path);
/* Creates the queue or replaces its settings with a copy of these, whose values the caller has checked one by one.
 * Checks the path, and what depends on the tree or on other settings. NULL on failure. */
struct queue *queue_put(struct model *model, const char *path, const struct queue_settings *settings,
                        struct error *error);
/* Those checks alone, for settings whose kinds of resource are still a draft. */
bool queue_check(const struct model *model, const char *path, const struct queue_settings *settings,
                 const struct resource_kinds *kinds, struct error *error);

struct queue_draft {
    const char *path;
    struct queue_settings settings;
};

/* Whether queue_put() would take each of these in turn. The field at fault starts with the draft's index. */
bool queue_check_all(const struct model *model, const struct queue_draft *drafts, size_t count,
                     const struct resource_kinds *kinds, struct error *error);
/* For a path without a leading "root.". */
bool queue_path_is_valid(const char *path, struct error *error);
bool queue_delete(struct model *model, struct queue *queue, struct error *error);
void queue_bounds_refresh(struct model *model);

bool queue_is_leaf(const struct queue *queue);
/* Whether `queue` is `ancestor` or lies below it. */
bool queue_is_within(const struct queue *queue, const struct queue *ancestor);
/* The queue or ancestor that is closed, or NULL. */
const struct queue *queue_closed_by(const struct queue *queue);
/* Whether a `min` that names these kinds can cover a task that asks for those. */
bool queue_min_suits(resource_set named, resource_set asked);
/* The kinds that the queue's own `min` names above 0. */
resource_set queue_min_named(const struct queue *queue);
/* Used plus waiting. */
wide_amount queue_demand(const struct queue *queue, unsigned kind);
/* What the subtree's ready tasks ask for of resources that nothing offers: name to wide_amount. It has the
 * first few by name, none of which is among the `kinds`. Unref it. */
GTree *queue_unoffered_demand(const struct queue *queue, const struct resource_kinds *kinds);
