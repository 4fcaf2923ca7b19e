/* The tree of queues, which divides the cluster between teams as YARN's queues do.
 *
 * Jobs go into leaves. Each user with jobs in a leaf has an account there, like an association in Slurm. Every
 * account and every queue carries running totals of what is held and what waits below it, so that the scheduler can
 * compare shares and check limits without visiting any job. Jobs keep those totals up to date (job/totals.h).
 *
 * A deleted queue leaves the tree at once, but its struct stays for as long as an ended job refers to it. */
#pragma once

#include "service/model/core/state.h"
#include "service/model/queue/settings.h"

enum { QUEUE_DEPTH_MAX = 16, QUEUE_DRAFTS_MAX = 10000 };

/* What a queue's own name may hold beside letters and digits. */
#define QUEUE_NAME_MARKS "_@-"

/* The ways in which a job holds resources: in live attempts, in those of them that have been told to stop, and in its
 * two kinds of reservation (task/reservation.h). */
enum holding { HOLDING_USED, HOLDING_STOPPING, HOLDING_PREEMPTION, HOLDING_WAITING, HOLDING_COUNT };

struct held_resources {
    struct resources of[HOLDING_COUNT];
};

/* A million jobs of a million tasks of a million cores overflow 64 bits. */
__extension__ typedef __int128 wide_amount;

/* Of a queue or an account; see past_use.h. */
struct past_use {
    double amount[RESOURCE_KINDS_MAX];
    int64_t at_ms, due_at_ms; /* of its last step, and of its next */
    bool has_record;
    struct queue *queue;
    struct account *account; /* NULL for a queue's */
    struct heap_link in_due;
    struct stored stored;
};

struct queue {
    char *path; /* "root", "eng", "eng.ml" */
    struct queue *parent;
    struct list children, sibling;
    unsigned depth; /* how many ancestors it has */
    bool deleted;   /* it is outside the tree, and kept only for the ended jobs that name it */
    struct queue_settings settings;
    struct inheritable inherited; /* borrows its `submitters` */

    /* Current after queue_bounds_refresh(). `min` is at least the sum of the children's, and names nothing set to 0. */
    struct bound min, max, user_max;

    /* Totals of the subtree. */
    struct held_resources all, production;
    struct resources sheltered;              /* by this queue or one below it */
    wide_amount waiting[RESOURCE_KINDS_MAX]; /* what ready tasks ask for */
    int64_t unfinished_jobs, running_jobs, pending_tasks, live_tasks;
    struct past_use past;

    struct list accounts; /* of this queue itself, oldest first */
    GHashTable *accounts_by_user;
    GTree *waiting_unoffered;        /* name to wide_amount, of this queue itself; or NULL */
    struct order_group *order_group; /* the scheduler's */
    struct stored stored;
};

/* One user in one leaf. It lasts while any job, ended or not, refers to it, or its past use is remembered. */
struct account {
    struct queue *queue;
    char *user;
    double weight;
    struct held_resources all;
    int64_t running_jobs, live_tasks, ready_tasks;
    struct list busy_jobs; /* of job_run: the jobs with a live attempt */
    struct list link, of_user;
    uint32_t references;
    struct quota *quota;             /* its user's, across all queues */
    struct usage *usage;             /* the total that it last added to, or NULL */
    struct order_group *order_group; /* the scheduler's */

    /* What it has held since it was last charged, in amounts times milliseconds, is `uncharged` and all that its live
     * attempts have held since they began. `starts` is the sum of their amounts times their start times. */
    struct past_use past;
    double uncharged[RESOURCE_KINDS_MAX];
    wide_amount starts[RESOURCE_KINDS_MAX];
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

bool queue_is_leaf(const struct queue *queue);
/* Whether `queue` is `ancestor` or lies below it. */
bool queue_is_within(const struct queue *queue, const struct queue *ancestor);
/* The queue or ancestor that is closed, or NULL. */
const struct queue *queue_closed_by(const struct queue *queue);
/* The queue's own accounts, in the order of their users' names. Unref it. */
GPtrArray *queue_accounts_by_name(const struct queue *queue);
/* Used plus waiting. */
wide_amount queue_demand(const struct queue *queue, unsigned kind);

/* ---- Only for the model */

/* The queue of a canonical path, deleted or not. One that is new is deleted until queue_configure(). */
struct queue *queue_intern(struct model *model, const char *path);
/* Takes the settings, and puts the queue in the tree, along with any ancestor that is missing. Notes no change. */
void queue_configure(struct model *model, struct queue *queue, struct queue_settings settings);
/* Takes a queue without children out of the tree, and its totals out of its ancestors'. Notes no change. */
void queue_leave_tree(struct model *model, struct queue *queue);
/* Frees a deleted queue that has no account left. */
void queue_free_if_unused(struct model *model, struct queue *queue);
void queue_free(gpointer pointer);
/* `root` and `default`, which a new model has. */
bool queue_is_built_in(const struct queue *queue);
