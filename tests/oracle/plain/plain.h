/* The plain scheduler: the scheduling rules a second time, as linear scans with no cache.
 *
 * It reads settings, tasks, attempts and reservations from the model, and none of its running totals. It shares no code
 * with the tuned scheduler, and changes nothing: it says who goes next, and judges what the tuned one chose. */
#pragma once

#include "service/model/task/reservation.h"
#include "service/scheduler/scheduler.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define PLAIN_EACH(item, items, count) for (__typeof__(*(items)) *item = (items); item != (items) + (count); item++)
// NOLINTEND(bugprone-macro-parentheses)

struct plain_job {
    struct job *job;
    const struct queue *leaf;
    uint32_t step; /* tasks placed at once */
    struct task_counts counts;
    uint32_t live; /* with those past a service's count, which `counts` leaves out */
    uint32_t ready, backing_off, awaiting, held /* among those that back off */;
    uint32_t next_index; /* of the task that is placed next */
    bool is_running;     /* as max_running_jobs counts */
    bool is_unfinished, displaced;
    int64_t placed_at_ms;
    bool is_overdue;
    int64_t run_ms;          /* predicted for a task; NEVER if only its limit tells */
    uint32_t reserved[2];    /* tasks, by reservation_kind */
    uint64_t waiting_number; /* of its oldest waiting reservation; UINT64_MAX without one */
    int64_t start_ms;        /* of that reservation; NEVER when unknown */
    GPtrArray *attempts;     /* of claim */
    GPtrArray *shunning;     /* of task: those placed next that have failed to launch; NULL when none has */
    int64_t excluded_until_ms;
    GPtrArray *failures;  /* of attempt: the failed ones of those placed next */
    GPtrArray *bad_nodes; /* of attempt: for each node that is bad for the job, the last that could not run there */
    bool runs_elsewhere;
};

/* A bit for each verdict that the job's other dependencies allow. They allow several where what decided is no longer
 * kept. */
unsigned plain_verdicts_on_job(struct model *model, const struct job *job);
/* What the dependencies with `each` say of one task, going only by the jobs that are still kept. */
enum dependency_verdict plain_verdict_on_task(struct model *model, const struct job *job, uint32_t index);

enum claim_kind { CLAIM_RUNNING, CLAIM_STOPPING, CLAIM_PREEMPTION, CLAIM_WAITING };

/* A live attempt or a reservation. */
struct claim {
    enum claim_kind kind;
    struct plain_job *owner;
    struct plain_node *host;
    const struct request *request;
    uint32_t tasks;
    const struct attempt *attempt; /* this and the next three are an attempt's */
    uint64_t gpus;
    unsigned shelter_depth;
    int64_t ends_by_ms, expected_end_ms;
    uint64_t number; /* the rest is a reservation's */
    int64_t expires_at_ms;
    GArray *victims; /* of id, or NULL */
};

struct plain_node {
    struct node *node;
    bool takes_tasks;
    struct claim *claims; /* its part of the census: attempts, then reservations from the oldest */
    size_t claim_count;
};

/* The model at one moment, counted afresh. It stays true to that moment while the tuned scheduler runs a round. */
struct census {
    const struct model *model;
    int64_t now_ms;
    struct resources capacity;
    struct plain_job *jobs; /* those that are unfinished or hold a reservation, oldest first */
    struct plain_node *nodes;
    struct claim *claims;
    size_t job_count, node_count, claim_count;
};

/* Whose claims to add up: a queue's subtree, narrowed by the other fields if they are set. */
struct scope {
    const struct queue *queue;
    const char *user;
    bool production_only;
};

/* How a job asks for room, which decides what counts against it. */
enum stance {
    STANCE_PLAIN,      /* now, with every reservation that counts against it closed */
    STANCE_BACKFILL,   /* now, ahead of the waiting reservations whose start is known */
    STANCE_PREEMPTING, /* once the stopping attempts have gone, for more than it has reserved */
    STANCE_RESERVING,  /* some day: beside services and older reservations, of which limits count the waiting ones */
    STANCE_UNRESERVED, /* now, if there were no reservations */
    STANCE_BY_ITSELF,  /* beside its own tasks only */
    STANCE_ALONE,      /* on an empty cluster */
};

struct plain_place {
    struct plain_node *host;
    uint64_t gpus;
};

struct plain_choice {
    const struct plain_job *job; /* NULL when nothing can be placed */
    enum stance stance;
};

struct census *census_take(struct model *model);
void census_free(struct census *census);

/* NULL for a job that is not in it. */
struct plain_job *census_job(const struct census *census, const struct job *job);
struct plain_node *census_node(const struct census *census, const struct node *node);
/* Counts any job, ended or not, but for its claims. */
struct plain_job census_count_tasks(struct job *job, struct model *model);

bool scope_holds(struct scope scope, const struct plain_job *job);
/* The claims of the kinds in a set of bits. */
struct resources scope_total(const struct census *census, struct scope scope, unsigned claim_kinds);
#define CLAIMS_LIVE (1U << CLAIM_RUNNING | 1U << CLAIM_STOPPING)

struct bound plain_min(const struct census *census, const struct queue *queue);
struct bound plain_resolve(const struct census *census, const struct bound_setting *setting);
/* Unrounded. */
double plain_fair_share(const struct census *census, const struct queue *queue, unsigned kind);

struct plain_choice plain_next(const struct census *census);
/* In the order, if both could be placed. */
bool plain_goes_before(const struct census *census, const struct plain_job *one, const struct plain_job *other);
/* Whether the job may reserve out of order: its leaf remembers past use, and a user with more of a share waits there.
 */
bool plain_may_be_light(const struct census *census, const struct plain_job *job);
/* Whether the job's next task or gang is within every limit and has room. */
bool plain_can_place(const struct census *census, const struct plain_job *job, enum stance stance);
/* The first limit that keeps the next task or gang back, or WHY_NOTHING_WAITS. */
enum why_reason plain_limit_reached(const struct census *census, const struct plain_job *job, enum stance stance);
/* Whether the nodes have room for the next task or gang, whatever the limits. */
bool plain_has_room(const struct census *census, const struct plain_job *job, enum stance stance);
/* Whether these nodes and devices may take a task each, now. */
bool plain_allows(const struct census *census, const struct plain_job *job, enum stance stance,
                  const struct plain_place *places, size_t count);
/* The same for a reservation, which names no devices. */
bool plain_could_hold(const struct census *census, const struct plain_job *job, enum stance stance,
                      const struct plain_place *places, size_t count);

/* Whether the job must keep off the node because its tasks cannot run there. */
bool plain_is_barred(const struct census *census, const struct plain_job *job, const struct plain_node *host);

enum why_reason plain_why(const struct census *census, const struct plain_job *job);

/* Whether `job` may evict a task of `victim` now. Fair shares are rounded somewhere, so a doubt of a unit or two goes
 * for the eviction if `lenient`, and against it if not. */
bool plain_has_ground(const struct census *census, const struct plain_job *job, const struct claim *victim,
                      bool lenient);
/* The attempts that the queue, or one below it, shelters. */
struct resources plain_sheltered(const struct census *census, const struct queue *queue);
/* Marks the victim, and the rest of its gang, as stopping or as running. */
void plain_mark(struct claim *victim, enum claim_kind kind);
/* What the queue's subtree uses, by attempts alone. */
struct resources plain_used(const struct census *census, const struct queue *queue);
