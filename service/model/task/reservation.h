/* Reservations: room held on a node for tasks of one job, so that smaller jobs do not take it as it comes free.
 *
 * A preemption reservation holds the room that the job's victims are leaving. A waiting one collects room for a job
 * that has waited too long. The scheduler decides on both. The model stores them, and counts them in the job's
 * totals. */
#pragma once

#include "service/model/task/task.h"

extern const char *const RESERVATION_KIND_NAMES[];

/* A job has at most one of each kind on a node. */
struct reservation {
    struct job *job;
    struct node *node;
    enum reservation_kind kind;
    uint32_t tasks;        /* it holds the job's resources so many times */
    uint64_t number;       /* lower is older */
    int64_t expires_at_ms; /* NEVER for a waiting one, and until the last victim has ended */
    GArray *victims;       /* of struct id: the attempts that a preemption waits for; NULL when there are none */
    struct list in_model, on_node, of_job;
    struct stored stored;
};

struct reservation *reservation_find(const struct job *job, const struct node *node, enum reservation_kind kind);
/* Makes the reservation, or adds to the one that exists. */
struct reservation *reservation_add(struct model *model, struct job *job, struct node *node, enum reservation_kind kind,
                                    uint32_t tasks);
/* Frees it when no task is left. */
void reservation_release(struct model *model, struct reservation *reservation, uint32_t tasks);
/* The hold does not begin to run out until this attempt has ended. */
void reservation_await(struct model *model, struct reservation *reservation, const struct attempt *victim);
/* Sets the expiry of a preemption's hold once none of its victims is live. */
void reservation_review_victims(struct model *model, struct reservation *reservation);

static inline uint32_t reservation_tasks(const struct job *job, enum reservation_kind kind)
{
    return job->run ? job->run->reserved[kind] : 0;
}

/* ---- Only for the model */

void reservation_release_all(struct model *model, struct job *job);

/* The rest note no change. */
/* It holds no task until the next call. */
struct reservation *reservation_create(struct model *model, struct job *job, struct node *node,
                                       enum reservation_kind kind, uint64_t number);
/* Brings the totals in line. With 0 it frees the reservation. */
void reservation_set_tasks(struct model *model, struct reservation *reservation, uint32_t tasks);
void reservation_add_victim(struct reservation *reservation, struct id victim);
/* Lets go of all that it holds, and frees it. */
void reservation_discard(struct model *model, struct reservation *reservation);
/* Leaves the totals and the lists alone. */
void reservation_free(struct reservation *reservation);
